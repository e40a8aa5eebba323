#pragma once

#include "vexform/core/resident/resident_buffer.h"

namespace vexform {

/// Makes the triangles of a batch's result. Plain data, for the host and the device.
struct RemapTriangles {
  const Triangle* input;
  Triangle* output;
  std::uint64_t triangles;          ///< Of the input, which the output repeats for each instance.
  std::uint64_t vertices;           ///< Likewise.
  std::span<const Range> mirrored;  ///< Of the output's vertices: rising, and apart.

  /// Output triangles `first` to `end`.
  VEXFORM_INLINE void operator()(std::uint64_t first, std::uint64_t end) const {
    std::uint64_t source = first % triangles;
    auto offset = static_cast<std::uint32_t>(first / triangles * vertices);
    MirrorInterval known{};
    const auto is_mirrored = [&](std::uint32_t vertex) {
      if (vertex < known.first || vertex >= known.end) known = find_interval(vertex);
      return known.mirrored;
    };
    for (std::uint64_t i = first; i < end; ++i) {
      const std::uint32_t a = input[source][0] + offset;
      const std::uint32_t b = input[source][1] + offset;
      const std::uint32_t c = input[source][2] + offset;
      const bool turned = is_mirrored(a) && is_mirrored(b) && is_mirrored(c);
      output[i] = {a, turned ? c : b, turned ? b : c};
      if (++source < triangles) continue;
      source = 0;
      offset += static_cast<std::uint32_t>(vertices);
    }
  }

  VEXFORM_INLINE void operator()(std::uint64_t triangle) const { (*this)(triangle, triangle + 1); }

  /// One of `mirrored`, or the gap between two.
  struct MirrorInterval {
    std::uint64_t first;
    std::uint64_t end;
    bool mirrored;
  };

  [[nodiscard]] VEXFORM_INLINE MirrorInterval find_interval(std::uint64_t vertex) const {
    std::size_t low = 0;
    for (std::size_t high = mirrored.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (mirrored[middle].end() <= vertex) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const std::uint64_t next = low < mirrored.size() ? mirrored[low].first : ~std::uint64_t{0};
    if (vertex >= next) return {next, mirrored[low].end(), true};
    return {low > 0 ? mirrored[low - 1].end() : 0, next, false};
  }
};

}  // namespace vexform
