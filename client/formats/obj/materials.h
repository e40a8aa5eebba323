#pragma once

#include "vexform/client/formats/shared_libraries.h"

namespace vexform::formats::obj {

/// Sees to it that an OBJ file in another folder finds its material libraries, and they their textures.
/// What lies within reach is copied. For what does not, the name is changed to lead to where it is.
class Materials {
 public:
  explicit Materials(SideFiles& files) : files_(files) {}

  /// Takes what follows `mtllib`, on any thread, and returns what should.
  std::string bring(std::string_view names);

  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  using Path = std::filesystem::path;

  std::string bring_library(std::string_view name);
  void copy_library(const Path& path, std::string text);
  bool use_shared_library(const Path& path, const UncopiedTextures& uncopied);
  std::string bring_texture(std::string_view arguments, const Path& library);
  [[nodiscard]] bool exists(const Path& name);
  std::string link_to(const Path& name, const Path& folder, std::string_view typed);

  SideFiles& files_;
  std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> done_;
  std::set<std::string> missing_;
  std::set<std::string> linked_;
};

}  // namespace vexform::formats::obj
