#pragma once

#include <cstdint>
#include <cstring>

#include "vexform/core/encoding.h"

// IEEE 754 comparisons of doubles in integer instructions, for GPUs whose FP64 unit is slow.

namespace vexform::float_bits {

inline constexpr std::int64_t kInfinityBits = 0x7FF0000000000000;

/// std::bit_cast, which nvcc does not compile for the device.
template <class To, class From>
VEXFORM_INLINE To reinterpret_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof(result));
  return result;
}

VEXFORM_INLINE std::int64_t get_magnitude_bits(double value) {
  return reinterpret_bits<std::int64_t>(value) & INT64_MAX;
}

/// Returns an integer with the order of `value`. Both zeros give 0, and NaNs lie beyond the infinities.
VEXFORM_INLINE std::int64_t make_ordered_key(double value) {
  return reinterpret_bits<std::int64_t>(value) < 0 ? -get_magnitude_bits(value) : get_magnitude_bits(value);
}

VEXFORM_INLINE bool are_ordered(double a, double b) {
  return get_magnitude_bits(a) <= kInfinityBits && get_magnitude_bits(b) <= kInfinityBits;
}

VEXFORM_INLINE double abs(double value) { return reinterpret_bits<double>(get_magnitude_bits(value)); }

VEXFORM_INLINE bool is_less(double a, double b) {
  return make_ordered_key(a) < make_ordered_key(b) && are_ordered(a, b);
}

VEXFORM_INLINE bool is_less_equal(double a, double b) {
  return make_ordered_key(a) <= make_ordered_key(b) && are_ordered(a, b);
}

VEXFORM_INLINE bool is_equal(double a, double b) {
  return make_ordered_key(a) == make_ordered_key(b) && are_ordered(a, b);
}

}  // namespace vexform::float_bits
