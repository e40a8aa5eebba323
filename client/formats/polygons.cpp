#include "vexform/client/formats/polygons.h"

#include <glm/geometric.hpp>
#include <glm/vec3.hpp>

#include <algorithm>

#include "vexform/core/error.h"

namespace vexform::formats {
namespace {

struct Corner {
  std::uint32_t vertex;
  glm::dvec3 point;
};

class Polygon {
 public:
  void read(std::span<const Triangle> fan, const Layout& layout, const std::byte* records) {
    corners_.clear();
    const auto add = [&](std::uint32_t vertex) {
      const Vec3 point = point_at(layout, records, vertex);
      corners_.push_back({vertex, {point[0], point[1], point[2]}});
    };
    add(fan[0][0]);
    add(fan[0][1]);
    for (const Triangle& triangle : fan) add(triangle[2]);
    normal_ = {};
    for (std::size_t i = 2; i < corners_.size(); ++i)
      normal_ += area(corners_[0], corners_[i - 1], corners_[i]);
  }

  [[nodiscard]] bool fan_folds_over() const {
    for (std::size_t i = 2; i < corners_.size(); ++i) {
      if (turn(corners_[0], corners_[i - 1], corners_[i]) < 0) return true;
    }
    return false;
  }

  // A polygon that crosses itself may have no ear. After a whole round without one, any corner will do.
  void clip_ears(std::span<Triangle> triangles) {
    std::size_t tip = 0;
    bool hopeless = false;
    for (Triangle& triangle : triangles) {
      for (std::size_t tried = 0; !hopeless && !is_ear(tip); ++tip) hopeless = ++tried == corners_.size();
      triangle = {at(tip).vertex, at(tip + 1).vertex, at(tip + 2).vertex};
      tip = (tip + 1) % corners_.size();
      corners_.erase(corners_.begin() + static_cast<std::ptrdiff_t>(tip));
    }
  }

 private:
  static glm::dvec3 area(const Corner& a, const Corner& b, const Corner& c) {
    return glm::cross(b.point - a.point, c.point - a.point);
  }

  [[nodiscard]] double turn(const Corner& a, const Corner& b, const Corner& c) const {
    return glm::dot(area(a, b, c), normal_);
  }

  [[nodiscard]] const Corner& at(std::size_t i) const { return corners_[i % corners_.size()]; }

  // Whether the three corners from `first` on turn the polygon's way, and have no other within them.
  [[nodiscard]] bool is_ear(std::size_t first) const {
    const Corner& a = at(first);
    const Corner& b = at(first + 1);
    const Corner& c = at(first + 2);
    return turn(a, b, c) >= 0 && std::ranges::none_of(corners_, [&](const Corner& other) {
             return other.point != a.point && other.point != b.point && other.point != c.point &&
                    turn(a, b, other) >= 0 && turn(b, c, other) >= 0 && turn(c, a, other) >= 0;
           });
  }

  std::vector<Corner> corners_;
  glm::dvec3 normal_{};
};

}  // namespace

void Faces::turn_over() {
  for (Triangle& triangle : triangles) std::swap(triangle[1], triangle[2]);
  for (auto fan = triangles.begin(); const std::uint32_t split : splits) {
    std::reverse(fan, fan + split);
    fan += split;
  }
}

Vec3 point_at(const Layout& layout, const std::byte* records, std::uint64_t vertex) {
  const AttributeStorage& field = layout.position()->input;
  Vec4 p = {0, 0, 0, 1};
  for (std::size_t c = 0; c < layout.position()->components(); ++c)
    p[c] = decode(field.encoding, c, records + (vertex * layout.input_bytes()) + field.locations[c].offset);
  return {p[0] / p[3], p[1] / p[3], p[2] / p[3]};
}

void split_concave(Faces& faces, const Layout& layout, const std::byte* records) {
  Polygon polygon;
  std::size_t first = 0;
  for (std::size_t face = 0; face < faces.splits.size(); first += faces.splits[face++]) {
    const std::span fan = std::span(faces.triangles).subspan(first, faces.splits[face]);
    if (fan.size() < 2) continue;
    polygon.read(fan, layout, records);
    if (!polygon.fan_folds_over()) continue;
    if (fan.size() + 2 > kMaxConcaveCorners) {
      throw_error(Cause::kBadData,
                  "face {} is concave and has {} corners; up to {} can be split into triangles", face,
                  fan.size() + 2, kMaxConcaveCorners);
    }
    polygon.clip_ears(fan);
  }
}

}  // namespace vexform::formats
