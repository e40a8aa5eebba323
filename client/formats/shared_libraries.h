#pragma once

#include <set>

#include "vexform/client/formats/side_files.h"

namespace vexform::formats {

/// The texture names of a material library that were not copied.
struct UncopiedTextures {
  std::set<std::string> missing;
  std::set<std::string> linked;
};

/// Copies a material library with many textures once for all the models of a batch, so that the cost is not
/// models times textures. Any threads may call it at once.
class SharedLibraries {
 public:
  /// A library with fewer textures is an ordinary side file of each model.
  static constexpr std::size_t kMinTextureCount = 17;

  /// Writes the library and its textures to the argument.
  using Copy = std::function<UncopiedTextures(SideFiles&)>;

  SharedLibraries() = default;
  SharedLibraries(const SharedLibraries&) = delete;
  SharedLibraries& operator=(const SharedLibraries&) = delete;
  virtual ~SharedLibraries() = default;

  /// Returns the result for the library `name` of `model`, or null if it has not been copied.
  virtual const UncopiedTextures* find(const SideFiles& model, const std::filesystem::path& name) = 0;

  /// Calls `copy` and commits the files, unless that has been done.
  virtual const UncopiedTextures& copy_once(const SideFiles& model, const std::filesystem::path& name,
                                            const Copy& copy) = 0;
};

}  // namespace vexform::formats
