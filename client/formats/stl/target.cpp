#include "vexform/client/formats/target.h"

#include <glm/geometric.hpp>
#include <glm/vec3.hpp>

#include "vexform/client/formats/stl/stl.h"
#include "vexform/core/error.h"

namespace vexform::formats::stl {
namespace {

// It holds the positions in memory, for the facets to repeat.
class StlTarget final : public Target {
 public:
  StlTarget() : Target({.faces = true, .doubles = false}) {}

  [[nodiscard]] std::string header(const Schema& /*schema*/, std::uint64_t /*vertices*/) const override {
    const auto count = static_cast<std::uint32_t>(facets_);
    return fmt::format("{:80}", "converted by vexform")
        .append(reinterpret_cast<const char*>(&count), sizeof(count));
  }

  [[nodiscard]] std::string encode(const Rows& rows) const override { return rows.packed_positions(); }

  std::string_view add_vertices(const std::string& encoded) override {
    positions_ += encoded;
    return {};
  }

  void add_faces(const Faces& faces) override { facets_ += faces.triangles.size(); }

  [[nodiscard]] std::string encode_faces(const Schema& /*schema*/, Faces& faces) const override {
    constexpr std::size_t kPointBytes = 3 * sizeof(float);
    const auto* points = reinterpret_cast<const std::byte*>(positions_.data());
    split_concave(faces, Layout::packed(Role::kXyz, Scalar::kFloat32), points);
    std::string bytes(faces.triangles.size() * kFacetBytes, '\0');
    auto* to = reinterpret_cast<std::byte*>(bytes.data());
    for (const Triangle& triangle : faces.triangles) {
      const auto corner = [&](std::size_t c) {
        const std::byte* from = points + (triangle[c] * kPointBytes);
        std::memcpy(to + ((c + 1) * kPointBytes), from, kPointBytes);
        return glm::dvec3(load<float>(from), load<float>(from + 4), load<float>(from + 8));
      };
      const glm::dvec3 first = corner(0);
      const glm::dvec3 normal = cross(corner(1) - first, corner(2) - first);
      const double size = length(normal);
      for (int axis = 0; axis < 3 && std::isnormal(size); ++axis)
        store(to + (axis * sizeof(float)), static_cast<float>(normal[axis] * (1 / size)));
      to += kFacetBytes;
    }
    return bytes;
  }

  bool end_faces() override {
    if (facets_ == 0 && !positions_.empty())
      throw_error(Cause::kBadData, "it has no faces, and STL holds nothing else");
    if (facets_ >> 32 != 0)
      throw_error(Cause::kBadData, "its {} triangles are more than STL can count", facets_);
    return true;
  }

 private:
  std::string positions_;
  std::uint64_t facets_ = 0;
};

}  // namespace

std::unique_ptr<Target> make_target() { return std::make_unique<StlTarget>(); }

}  // namespace vexform::formats::stl
