#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "vexform/core/backend.h"
#include "vexform/core/exact_sum.h"
#include "vexform/core/transform_stats.h"

namespace vexform {

/// The centroid costs more than all the rest, so it is computed only on request.
enum class Centroid : std::uint8_t { kSkip, kCompute };

/// The part of a measurement that is always taken.
struct BoundsAndCounts {
  std::uint64_t points = 0;  ///< Positions with a finite image. Nothing else is measured.
  std::uint64_t non_finite = 0;
  std::uint64_t no_image = 0;
  Bounds bounds;
  double radius_squared = 0;

  VEXFORM_INLINE void merge(const BoundsAndCounts& other) {
    points += other.points;
    non_finite += other.non_finite;
    no_image += other.no_image;
    bounds.merge(other.bounds);
    radius_squared = other.radius_squared > radius_squared ? other.radius_squared : radius_squared;
  }

  /// The distance from the origin to the farthest point.
  [[nodiscard]] double radius() const { return std::sqrt(radius_squared); }

  bool operator==(const BoundsAndCounts&) const = default;
};

/// The exact sums of x, y and z.
using CoordinateSums = std::array<ExactSum, 3>;

/// The images of some positions, in double; xyzw is divided by w.
/// Measurements of chunks merge to the same result in any order.
struct Measurement : BoundsAndCounts {
  CoordinateSums sums;
  Backend backend = Backend::kAuto;  ///< What measured it; kAuto if there was nothing to. Not compared.

  void merge(const Measurement& other) {
    BoundsAndCounts::merge(other);
    if (backend == Backend::kAuto) backend = other.backend;
    for (std::size_t axis = 0; axis < 3; ++axis) sums[axis].merge(other.sums[axis]);
  }

  /// The mean point. Needs Centroid::kCompute and at least one point.
  [[nodiscard]] Vec3 centroid() const {
    return {sums[0].mean(points), sums[1].mean(points), sums[2].mean(points)};
  }

  bool operator==(const Measurement& other) const {
    return BoundsAndCounts::operator==(other) && sums == other.sums;
  }
};

}  // namespace vexform
