#pragma once

#include "vexform/kernels/cuda/accumulators.cuh"
#include "vexform/kernels/cuda/kernels.h"

namespace vexform::cuda {

/// Adds a finite double to the limbs of an ExactSum. Integer addition makes the order of the atomics
/// irrelevant.
inline VEXFORM_DEVICE_NOINLINE void add_to_limbs(std::uint64_t* limbs, double value) {
  ExactSum::split(value, [&](std::size_t limb, std::int64_t amount) { add_atomically(limbs[limb], amount); });
}

/// An exact sum of at most kMaxSummedPerThread doubles, at four FP64 additions each and no FP64 comparison.
///
/// It accepts values in a window of 32 binary exponents below 2^E. `high_` starts at 1.5 * 2^(E + 11), so its
/// exponent never changes, and Dekker's FastTwoSum gives the exact error of each addition. Each error is at
/// most 2^(E - 42) and a multiple of 2^(E - 84), so their sum in `low_` is exact too. A value above the
/// window moves it, and a value below it goes to `limbs`.
class BinnedSum {
 public:
  VEXFORM_DEVICE void add(double value, std::uint64_t* limbs) {
    const std::int64_t magnitude = float_bits::get_magnitude_bits(value);
    const int exponent = static_cast<int>(magnitude >> 52);
    if (static_cast<unsigned>(max_exponent_ - exponent) >= kWindowBits) [[unlikely]] {
      if (magnitude == 0) return;
      if (exponent <= max_exponent_ || exponent > kMaxWindowExponent) {
        add_to_limbs(limbs, value);
        return;
      }
      *this = move_window(*this, exponent + kHeadroomBits, limbs);
    }
    const double sum = high_ + value;
    low_ += value - (sum - high_);
    high_ = sum;
  }

  /// Returns the sum of the values that did not go to the limbs.
  [[nodiscard]] VEXFORM_DEVICE scalar::LaneSum get_sum() const {
    return {high_ - make_offset(max_exponent_), low_};
  }

 private:
  static_assert(kMaxSummedPerThread <= 1024);

  // Exponents are biased, as they are stored.
  static constexpr unsigned kWindowBits = 32;
  static constexpr int kHeadroomBits = 12;  // Above the value that moves the window.
  static constexpr int kMaxWindowExponent = 2000;

  static VEXFORM_DEVICE double make_offset(int max_exponent) {
    return float_bits::reinterpret_bits<double>((std::int64_t{max_exponent + 12} << 52) |
                                                (std::int64_t{1} << 51));
  }

  static VEXFORM_DEVICE_NOINLINE BinnedSum move_window(BinnedSum sum, int max_exponent,
                                                       std::uint64_t* limbs) {
    const auto [high, low] = sum.get_sum();
    add_to_limbs(limbs, high);
    add_to_limbs(limbs, low);
    sum.max_exponent_ = max_exponent;
    sum.high_ = make_offset(max_exponent);
    sum.low_ = 0;
    return sum;
  }

  int max_exponent_ = -1;
  double high_ = make_offset(-1);
  double low_ = 0;
};

/// The exact sums of one thread's points. `limbs` is three arrays of ExactSum::kLimbs, for x, y and z.
struct ThreadSums {
  BinnedSum x, y, z;

  VEXFORM_DEVICE void add(const scalar::Vector<double>& point, std::uint64_t* limbs) {
    x.add(point.x, limbs);
    y.add(point.y, limbs + ExactSum::kLimbs);
    z.add(point.z, limbs + (2 * ExactSum::kLimbs));
  }
};

}  // namespace vexform::cuda
