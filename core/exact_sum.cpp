#include "vexform/core/exact_sum.h"

#include <cmath>

namespace vexform {

ExactSum::ExactSum(const Limbs& limbs) : limbs_(limbs) { limbs_ = this->limbs(); }

void ExactSum::add(double value) {
  split(value, [&](std::size_t limb, std::int64_t amount) { limbs_[limb] += amount; });
  if (++uncarried_ == 1U << 29) *this = ExactSum(limbs_);
}

void ExactSum::merge(const ExactSum& other) {
  for (std::size_t i = 0; i < kLimbs; ++i) limbs_[i] += other.limbs_[i];
  *this = ExactSum(limbs_);
}

// Digits from -2^31 to 2^31 - 1: a negative sum needs no run of borrows above it.
ExactSum::Limbs ExactSum::limbs() const {
  Limbs digits = limbs_;
  for (std::size_t i = 0; i + 1 < kLimbs; ++i) {
    const std::int64_t carry = (digits[i] + (1LL << 31)) >> 32;
    digits[i] -= carry * (1LL << 32);
    digits[i + 1] += carry;
  }
  return digits;
}

double ExactSum::mean(std::uint64_t count) const {
  const Limbs digits = limbs();
  long double sum = 0;
  for (std::size_t i = 0; i < kLimbs; ++i) {
    sum += std::ldexp(static_cast<long double>(digits[i]), (32 * static_cast<int>(i)) - 1074);
  }
  return static_cast<double>(sum / static_cast<long double>(count));
}

}  // namespace vexform
