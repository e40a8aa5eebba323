#pragma once

#include <algorithm>
#include <random>

#include "vexform/core/engine.h"

// Meshes to upload, and the images drawn of them.

namespace vexform::testing {

inline const Layout& packed_xyz() {
  static const Layout kLayout = Layout::packed(Role::kXyz, Scalar::kFloat32);
  return kLayout;
}

struct Mesh {
  std::vector<float> points;
  std::vector<Triangle> triangles;

  [[nodiscard]] Chunk chunk() const { return {points.size() / 3, points.data()}; }
  std::unique_ptr<Resident> upload_to(Engine& engine) const {
    return engine.upload(packed_xyz(), chunk(), triangles);
  }
};

/// Points between -1 and 1, joined at random.
inline Mesh random_mesh(std::size_t vertices, std::size_t triangles, unsigned seed) {
  std::mt19937 random(seed);
  Mesh mesh{std::vector<float>(3 * vertices), std::vector<Triangle>(triangles)};
  for (float& value : mesh.points) value = std::uniform_real_distribution<float>(-1, 1)(random);
  for (Triangle& triangle : mesh.triangles) {
    for (std::uint32_t& corner : triangle) corner = random() % vertices;
  }
  return mesh;
}

struct Images {
  Images(Resident& buffer, const std::vector<TransformOrChain>& cameras, const ImageSize& size,
         Primitive primitive = Primitive::kAuto)
      : depth(cameras.size() * size.pixels()), index(depth.size()) {
    buffer.draw(cameras, {.size = size, .depth = depth, .index = index, .primitive = primitive});
  }

  bool operator==(const Images& other) const {
    return index == other.index &&
           std::ranges::equal(std::as_bytes(std::span(depth)), std::as_bytes(std::span(other.depth)));
  }

  std::vector<float> depth;
  std::vector<std::int32_t> index;
};

}  // namespace vexform::testing
