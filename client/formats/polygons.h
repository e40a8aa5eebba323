#pragma once

#include <algorithm>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/resident/resident_buffer.h"

namespace vexform::formats {

/// Splitting one takes time as the square of its corners.
inline constexpr std::size_t kMaxConcaveCorners = 2048;

/// Faces as triangles, in the order of their file.
struct Faces {
  std::vector<Triangle> triangles;
  std::vector<std::uint32_t> splits;  ///< How many of those each face has.

  /// Adds a face as a fan about its first corner. `corner(i)` gives a checked index.
  template <class Corner>
  void add(std::size_t corners, const Corner& corner) {
    splits.push_back(corners > 2 ? corners - 2 : 0);
    for (std::size_t i = 2; i < corners; ++i) {
      triangles.push_back({static_cast<std::uint32_t>(corner(0)), static_cast<std::uint32_t>(corner(i - 1)),
                           static_cast<std::uint32_t>(corner(i))});
    }
  }

  /// Calls `visit(corners)` for each face that has triangles, while they are still fans.
  template <class Visit>
  void for_each(const Visit& visit) const {
    std::vector<std::uint32_t> corners;
    for (const Triangle* fan = triangles.data(); const std::uint32_t split : splits) {
      if (split == 0) continue;
      corners.assign(fan->begin(), fan->end() - 1);
      for (std::uint32_t i = 0; i < split; ++i) corners.push_back((*fan++)[2]);
      visit(corners);
    }
  }

  /// Each fan keeps its first corner, and has the rest reversed.
  void turn_over();

  void clear() {
    triangles.clear();
    splits.clear();
  }
};

/// Throws Cause::kBadData unless `index` names one of that many vertices.
inline void check_index(std::int64_t index, std::uint64_t vertices) {
  if (static_cast<std::uint64_t>(index) >= vertices)
    throw_error(Cause::kBadData, "the index {} is not one of the {} vertices", index, vertices);
}

/// Turns over the triangle strip that runs from `start` to the end of `indices`. Read backwards, one of odd
/// length faces the other way. One of even length does not, so it repeats its first vertex instead, which
/// adds a triangle with no area and shifts the rest by one.
template <class Index>
void turn_strip_over(std::vector<Index>& indices, std::size_t start) {
  const std::size_t length = indices.size() - start;
  if (length % 2 == 1) std::reverse(indices.begin() + start, indices.end());
  if (length % 2 == 0 && length > 2) indices.insert(indices.begin() + start, Index{indices[start]});
}

/// The point that a record stands for. `layout` is one array, and has a position.
Vec3 point_at(const Layout& layout, const std::byte* records, std::uint64_t vertex);

/// Splits again, into as many triangles, each face whose fan would cover more than the face does.
void split_concave(Faces& faces, const Layout& layout, const std::byte* records);

}  // namespace vexform::formats
