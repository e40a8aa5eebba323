// The lane operations of the shared arithmetic, on one SIMD target. Included once for each target, by
// simd.cpp.

template <class T>
using Lanes = hn::Vec<hn::ScalableTag<T>>;
template <class T>
using Mask = hn::Mask<hn::ScalableTag<T>>;

using Floats = hn::ScalableTag<float>;
using Doubles = hn::ScalableTag<double>;

template <class T>
constexpr std::size_t kLaneCount = hn::MaxLanes(hn::ScalableTag<T>());

/// Every loop's record count is a multiple of this: one vector of floats, or two of doubles.
constexpr std::size_t kGroup = kLaneCount<float>;

template <class T>
HWY_INLINE Lanes<T> splat(T value) {
  return hn::Set(hn::ScalableTag<T>(), value);
}

HWY_INLINE auto fma(auto a, auto b, auto c) { return hn::MulAdd(a, b, c); }
HWY_INLINE auto sqrt(auto value) { return hn::Sqrt(value); }
HWY_INLINE auto abs(auto value) { return hn::Abs(value); }
HWY_INLINE auto round_to_even(auto value) { return hn::Round(value); }
HWY_INLINE auto floor(auto value) { return hn::Floor(value); }
HWY_INLINE auto is_less(auto a, auto b) { return a < b; }
HWY_INLINE auto is_less_equal(auto a, auto b) { return a <= b; }
HWY_INLINE auto is_equal(auto a, auto b) { return a == b; }
HWY_INLINE auto min(auto a, auto b) { return hn::Min(a, b); }
HWY_INLINE auto max(auto a, auto b) { return hn::Max(a, b); }
HWY_INLINE auto select(auto mask, auto if_true, auto if_false) {
  return hn::IfThenElse(mask, if_true, if_false);
}
HWY_INLINE auto mask_and(auto a, auto b) { return hn::And(a, b); }
HWY_INLINE auto mask_not(auto mask) { return hn::Not(mask); }

template <class T>
HWY_INLINE Mask<T> mask_true() {
  return hn::FirstN(hn::ScalableTag<T>(), kLaneCount<T>);
}

template <class M>
using MaskTag = std::conditional_t<std::is_same_v<M, Mask<float>>, Floats, Doubles>;

HWY_INLINE bool all_true(auto mask) { return hn::AllTrue(MaskTag<decltype(mask)>(), mask); }
HWY_INLINE std::size_t count_true(auto mask) { return hn::CountTrue(MaskTag<decltype(mask)>(), mask); }
HWY_INLINE double reduce_min(auto value) {
  return hn::GetLane(hn::MinOfLanes(hn::DFromV<decltype(value)>(), value));
}
HWY_INLINE double reduce_max(auto value) {
  return hn::GetLane(hn::MaxOfLanes(hn::DFromV<decltype(value)>(), value));
}

#define VEXFORM_LANES HWY_INLINE
#include "vexform/kernels/common/transform_math-inl.h"
// These two depend on the header above.
#include "vexform/kernels/common/cull_math-inl.h"
#include "vexform/kernels/common/measure_math-inl.h"
#undef VEXFORM_LANES
