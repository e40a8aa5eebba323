#pragma once

#include <cmath>

#include "vexform/core/measurement.h"
#include "vexform/kernels/common/cull_params.h"
#include "vexform/kernels/common/float_bits.h"

/// The shared arithmetic on one float or double at a time, for the host and the device.
namespace vexform::scalar {

template <class T>
using Lanes = T;
template <class T>
using Mask = bool;

template <class T>
VEXFORM_INLINE T splat(T value) {
  return value;
}

VEXFORM_INLINE auto fma(auto a, auto b, auto c) { return std::fma(a, b, c); }
VEXFORM_INLINE auto sqrt(auto value) { return std::sqrt(value); }
VEXFORM_INLINE auto abs(auto value) { return std::fabs(value); }
VEXFORM_INLINE auto round_to_even(auto value) { return std::rint(value); }
VEXFORM_INLINE auto floor(auto value) { return std::floor(value); }
VEXFORM_INLINE bool is_less(auto a, auto b) { return a < b; }
VEXFORM_INLINE bool is_less_equal(auto a, auto b) { return a <= b; }
VEXFORM_INLINE bool is_equal(auto a, auto b) { return a == b; }

// Only compute capabilities 8.0, 9.0 and 10.0 run FP64 at half the FP32 rate. The others run it at 1/32 or
// 1/64, so a comparison is cheaper as a dozen integer instructions.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800 && __CUDA_ARCH__ != 900 && __CUDA_ARCH__ != 1000
using float_bits::abs;
using float_bits::is_equal;
using float_bits::is_less;
using float_bits::is_less_equal;
#endif

VEXFORM_INLINE auto min(auto a, decltype(a) b) { return is_less(b, a) ? b : a; }
VEXFORM_INLINE auto max(auto a, decltype(a) b) { return is_less(a, b) ? b : a; }
VEXFORM_INLINE auto select(bool mask, auto if_true, auto if_false) { return mask ? if_true : if_false; }
VEXFORM_INLINE bool mask_and(bool a, bool b) { return a && b; }
VEXFORM_INLINE bool mask_not(bool mask) { return !mask; }

template <class T>
VEXFORM_INLINE bool mask_true() {
  return true;
}

// Reductions across the lanes.
VEXFORM_INLINE bool all_true(bool mask) { return mask; }
VEXFORM_INLINE std::size_t count_true(bool mask) { return mask ? 1 : 0; }
VEXFORM_INLINE double reduce_min(double value) { return value; }
VEXFORM_INLINE double reduce_max(double value) { return value; }

#define VEXFORM_LANES VEXFORM_INLINE
#include "vexform/kernels/common/transform_math-inl.h"
// These two depend on the header above.
#include "vexform/kernels/common/cull_math-inl.h"
#include "vexform/kernels/common/measure_math-inl.h"
#undef VEXFORM_LANES

}  // namespace vexform::scalar
