#pragma once

#include "vexform/client/formats/pass.h"

namespace vexform::formats {

/// A vertex of a format that has to be put together in memory before it can be converted.
struct MeshVertex {
  Vec3 position{};
  std::array<float, 3> normal{};
  std::array<float, 2> texture{};  ///< From the bottom left.
  std::array<std::uint8_t, 4> colour = {255, 255, 255, 255};
};

/// What such vertices have besides positions.
struct MeshFeatures {
  bool normals = false;
  bool texture = false;
  std::size_t channels = 0;  ///< Of colour.

  /// As a PLY file would name them, with x, y and z.
  [[nodiscard]] std::vector<std::string> properties() const;
};

/// From a share between 0 and 1.
inline std::uint8_t colour_byte(double share) {
  return share > 0 ? static_cast<std::uint8_t>(std::lround(std::min(share, 1.0) * 255)) : 0;
}

void offer_mesh(Pass& pass, std::span<const MeshVertex> vertices, const MeshFeatures& features);

}  // namespace vexform::formats
