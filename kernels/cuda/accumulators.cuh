#pragma once

#include <cub/block/block_reduce.cuh>

#include "vexform/kernels/cuda/kernel_params.h"
#include "vexform/kernels/cuda/launch.cuh"

// The statistics of one thread, their reduction over a block, and their atomic merge into the launch's
// result. Every merge is commutative and exact, so the result does not depend on the order of the blocks.

namespace vexform::cuda {

template <class To, class From>
VEXFORM_DEVICE scalar::Vector<To> convert_vector(const scalar::Vector<From>& v) {
  return {static_cast<To>(v.x), static_cast<To>(v.y), static_cast<To>(v.z), static_cast<To>(v.w)};
}

/// Bounds in T. Rounding is monotonic, so float bounds are exact for data that is stored as float32, and they
/// need half the registers and no FP64 unit.
template <class T>
struct ThreadBounds {
  std::array<T, 3> low = {INFINITY, INFINITY, INFINITY};
  std::array<T, 3> high = {-INFINITY, -INFINITY, -INFINITY};

  VEXFORM_DEVICE void merge(const ThreadBounds& other) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if constexpr (std::is_same_v<T, float>) {
        low[axis] = fminf(low[axis], other.low[axis]);
        high[axis] = fmaxf(high[axis], other.high[axis]);
      } else {
        low[axis] = scalar::min(low[axis], other.low[axis]);
        high[axis] = scalar::max(high[axis], other.high[axis]);
      }
    }
  }

  template <class From>
  VEXFORM_DEVICE void include(const scalar::Vector<From>& point, bool mask = true) {
    const scalar::Vector<T> p = convert_vector<T>(point);
    if (mask) merge({{p.x, p.y, p.z}, {p.x, p.y, p.z}});
  }

  [[nodiscard]] VEXFORM_DEVICE Bounds to_bounds() const {
    return {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
  }
};

/// Returns the merge of every thread's `value` in thread 0. A kernel may call it once for each type.
template <class T>
VEXFORM_DEVICE T reduce_block(const T& value) {
  using BlockReduce = cub::BlockReduce<T, kBlockThreads>;
  __shared__ typename BlockReduce::TempStorage storage;
  return BlockReduce(storage).Reduce(value, [](T total, const T& other) {
    total.merge(other);
    return total;
  });
}

VEXFORM_DEVICE void add_atomically(std::uint64_t& total, std::uint64_t amount) {
  if (amount != 0)
    atomicAdd(reinterpret_cast<unsigned long long*>(&total), static_cast<unsigned long long>(amount));
}

/// Replaces `total` with the lesser (or the greater) of itself and `value`, and stores -0 as 0. As integers,
/// non-negative doubles have their own order, and negative doubles the reverse.
template <bool kMinimum>
VEXFORM_DEVICE void update_extremum_atomically(double& total, double value) {
  const auto bits = float_bits::reinterpret_bits<long long>(value + 0.0);
  auto* as_signed = reinterpret_cast<long long*>(&total);
  auto* as_unsigned = reinterpret_cast<unsigned long long*>(&total);
  if (bits >= 0) {
    kMinimum ? atomicMin(as_signed, bits) : atomicMax(as_signed, bits);
  } else {
    kMinimum ? atomicMax(as_unsigned, static_cast<unsigned long long>(bits))
             : atomicMin(as_unsigned, static_cast<unsigned long long>(bits));
  }
}

VEXFORM_DEVICE void merge_atomically(Bounds& total, const Bounds& bounds) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    update_extremum_atomically<true>(total.min[axis], bounds.min[axis]);
    update_extremum_atomically<false>(total.max[axis], bounds.max[axis]);
  }
}

/// The device's scalar::LaneStats, with bounds in T.
template <class T>
struct ThreadStats {
  ThreadBounds<T> input_bounds;
  ThreadBounds<T> output_bounds;
  std::uint32_t non_finite = 0;
  std::uint32_t no_image = 0;
  std::uint32_t overflowed = 0;
  std::uint32_t fractional = 0;

  VEXFORM_DEVICE void merge(const ThreadStats& other) {
    input_bounds.merge(other.input_bounds);
    output_bounds.merge(other.output_bounds);
    non_finite += other.non_finite;
    no_image += other.no_image;
    overflowed += other.overflowed;
    fractional += other.fractional;
  }

  /// `stored_bounds` replaces `output_bounds`, after rounding to the output's encoding.
  VEXFORM_DEVICE void merge_into(TransformStats& total, const Bounds& stored_bounds) const {
    merge_atomically(total.input_bounds, input_bounds.to_bounds());
    merge_atomically(total.bounds, stored_bounds);
    add_atomically(total.non_finite, non_finite);
    add_atomically(total.no_image, no_image);
    add_atomically(total.overflowed, overflowed);
    add_atomically(total.fractional, fractional);
  }
};

/// The device's scalar::LaneBoundsAndCounts.
struct ThreadTotals {
  ThreadBounds<double> bounds;
  double radius_squared = 0;
  std::uint32_t points = 0;
  std::uint32_t non_finite = 0;
  std::uint32_t no_image = 0;

  VEXFORM_DEVICE void merge(const ThreadTotals& other) {
    bounds.merge(other.bounds);
    radius_squared = scalar::max(radius_squared, other.radius_squared);
    points += other.points;
    non_finite += other.non_finite;
    no_image += other.no_image;
  }

  VEXFORM_DEVICE void merge_into(BoundsAndCounts& total) const {
    merge_atomically(total.bounds, bounds.to_bounds());
    update_extremum_atomically<false>(total.radius_squared, radius_squared);
    add_atomically(total.points, points);
    add_atomically(total.non_finite, non_finite);
    add_atomically(total.no_image, no_image);
  }
};

}  // namespace vexform::cuda
