#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "vexform/core/encoding.h"

namespace vexform {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// An axis-aligned box. It starts empty.
struct Bounds {
  Vec3 min = {kInfinity, kInfinity, kInfinity};
  Vec3 max = {-kInfinity, -kInfinity, -kInfinity};

  [[nodiscard]] bool empty() const { return min[0] > max[0]; }
  [[nodiscard]] double diagonal() const {
    return empty() ? 0 : std::hypot(max[0] - min[0], max[1] - min[1], max[2] - min[2]);
  }

  /// Adding zero turns -0 into 0, so that the result does not depend on the order of merging.
  VEXFORM_INLINE void merge(const Bounds& other) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      min[axis] = (other.min[axis] < min[axis] ? other.min[axis] : min[axis]) + 0.0;
      max[axis] = (other.max[axis] > max[axis] ? other.max[axis] : max[axis]) + 0.0;
    }
  }

  bool operator==(const Bounds&) const = default;
};

/// What one pass saw. Tallies of chunks merge to the same result in any order.
struct TransformStats {
  std::uint64_t records = 0;
  std::uint64_t non_finite = 0;  ///< Positions with NaN or infinity, which passed through.
  std::uint64_t no_image = 0;    ///< Positions with w = 0 or behind the camera, which became NaN.
  std::uint64_t overflowed = 0;  ///< Values too large for their output type, which were not moved.
  std::uint64_t fractional = 0;  ///< Positions that were rounded to fit unscaled integers.

  /// Of the x, y and z stored for the positions that were moved, before and after.
  /// Vectors (w = 0) stay out.
  Bounds input_bounds;
  Bounds bounds;

  VEXFORM_INLINE void merge(const TransformStats& other) {
    records += other.records;
    non_finite += other.non_finite;
    no_image += other.no_image;
    overflowed += other.overflowed;
    fractional += other.fractional;
    input_bounds.merge(other.input_bounds);
    bounds.merge(other.bounds);
  }

  bool operator==(const TransformStats&) const = default;
};

}  // namespace vexform
