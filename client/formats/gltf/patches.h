#pragma once

#include "vexform/client/formats/gltf/accessors.h"

namespace vexform::formats::gltf {

/// New contents for accessors: where the old were if they fit and nothing else lies there, and otherwise
/// after the end of a buffer. A buffer that changes is held in memory.
class Patches {
 public:
  /// `json` starts as the asset's, and is kept in step.
  Patches(const Asset& asset, const Accessors& accessors, Json& json);

  /// The bytes of an accessor, if they can be changed where they are.
  std::optional<std::pair<Shape, std::byte*>> in_place(std::size_t accessor);

  /// Makes those the values of an accessor, which may be the one after the last.
  void append(std::size_t accessor, Values values, bool of_indices);

  [[nodiscard]] Asset::Contents contents();

 private:
  void find_overlaps(const Accessors& accessors);
  std::byte* load_buffer(std::size_t buffer);

  const Asset& asset_;
  Json& json_;
  std::vector<std::optional<Stretch>> stretches_;  // Of the accessors that have their bytes to themselves.
  std::map<std::size_t, Buffer> buffers_;
  std::vector<Values> appended_;  // To buffer 0.
  std::uint64_t end_ = 0;
};

}  // namespace vexform::formats::gltf
