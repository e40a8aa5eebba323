#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "vexform/core/encoding.h"

namespace vexform {

/// A sum of finite doubles with no rounding at all, so that it does not depend on their order.
/// It is a fixed-point number: limb i counts units of 2^(32 i - 1074).
class ExactSum {
 public:
  /// Doubles span 2098 bits, and 2^64 of them add 64 more.
  static constexpr std::size_t kLimbs = 68;
  using Limbs = std::array<std::int64_t, kLimbs>;

  /// Calls `add(limb, amount)` for the three limbs that `value` touches. Amounts are below 2^32.
  template <class Add>
  static VEXFORM_INLINE void split(double value, const Add& add) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    const std::uint64_t exponent = bits >> 52 & 0x7FF;
    const std::uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (exponent == 0 ? 0 : 1ULL << 52);
    const std::uint64_t position = exponent == 0 ? 0 : exponent - 1;
    const std::uint64_t high = mantissa >> (32 - (position % 32));
    const std::int64_t sign = bits >> 63 == 0 ? 1 : -1;
    add(position / 32, sign * static_cast<std::int64_t>(mantissa << (position % 32) & 0xFFFFFFFF));
    add((position / 32) + 1, sign * static_cast<std::int64_t>(high & 0xFFFFFFFF));
    add((position / 32) + 2, sign * static_cast<std::int64_t>(high >> 32));
  }

  ExactSum() = default;

  /// From limbs that were accumulated elsewhere, each below 2^62 in magnitude.
  explicit ExactSum(const Limbs& limbs);

  /// For a kernel that accumulates with atomics. Each limb must stay below 2^62 in magnitude.
  [[nodiscard]] VEXFORM_INLINE std::int64_t* data() { return limbs_.data(); }

  void add(double value);
  void merge(const ExactSum& other);

  /// The sum divided by `count`, to within an ulp.
  [[nodiscard]] double mean(std::uint64_t count) const;

  /// The canonical form: equal sums have equal limbs.
  [[nodiscard]] Limbs limbs() const;

  bool operator==(const ExactSum& other) const { return limbs() == other.limbs(); }

 private:
  Limbs limbs_{};
  std::uint32_t uncarried_ = 0;
};

}  // namespace vexform
