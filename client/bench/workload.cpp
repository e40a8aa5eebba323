#include "vexform/client/bench/workload.h"

#include <cstring>
#include <random>

namespace vexform::bench {

const Transform& affine() {
  static const Transform kTransform =
      Chain::parse("scale 2 1 3 | rotate axis 1 2 3 40 | translate 1 2 3").compose();
  return kTransform;
}

Layout positions_and_normals(std::size_t stride) {
  return Layout::records(stride, {Attribute::at(0, Role::kXyz, Scalar::kFloat32),
                                  Attribute::at(12, Role::kNormal, Scalar::kFloat32)});
}

const std::vector<NamedLayout>& named_layouts() {
  using enum Role;
  using enum Scalar;
  static const std::vector<NamedLayout> kLayouts = {
      {"xyz", Layout::packed(kXyz, kFloat32)},
      {"xyzw", Layout::packed(kXyzw, kFloat32)},
      {"xyz64", Layout::packed(kXyz, kFloat64)},
      {"xyzi", Layout::records(16, {Attribute::at(0, kXyz, kFloat32)})},
      {"normals", positions_and_normals(24)},
      {"colors", positions_and_normals(27)},
  };
  return kLayouts;
}

void fill(const Layout& layout, std::byte* records, std::size_t count) {
  constexpr std::size_t kDistinct = 100'003;
  const std::size_t stride = layout.input_bytes();
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::memset(records, 0, std::min(count, kDistinct) * stride);
  for (std::size_t i = 0; i < std::min(count, kDistinct); ++i) {
    for (const Attribute& attribute : layout.attributes()) {
      for (std::size_t c = 0; c < attribute.components(); ++c) {
        encode(attribute.input.encoding, c, c == 3 ? 1 : uniform(random),
               records + (i * stride) + attribute.input.locations[c].offset);
      }
    }
  }
  for (std::size_t first = kDistinct; first < count; first += kDistinct) {
    std::memcpy(records + (first * stride), records, std::min(kDistinct, count - first) * stride);
  }
}

}  // namespace vexform::bench
