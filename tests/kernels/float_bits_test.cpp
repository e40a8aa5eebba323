#include "vexform/kernels/common/float_bits.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

namespace vexform::testing {
namespace {

double generate_double() {
  using Limits = std::numeric_limits<double>;
  const double special = *rc::gen::element(0.0, 1.0, Limits::infinity(), Limits::quiet_NaN(), Limits::max(),
                                           Limits::min(), Limits::denorm_min());
  const auto random = std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
  return *rc::gen::element(special, -special, random);
}

RC_GTEST_PROP(FloatBits, ComparisonsMatchTheProcessors, ()) {
  for (int i = 0; i < 50; ++i) {
    const double a = generate_double();
    const double b = *rc::gen::element(generate_double(), a, -a, std::nextafter(a, 0.0));
    RC_ASSERT(float_bits::is_less(a, b) == (a < b));
    RC_ASSERT(float_bits::is_less_equal(a, b) == (a <= b));
    RC_ASSERT(float_bits::is_equal(a, b) == (a == b));
    RC_ASSERT(std::bit_cast<std::uint64_t>(float_bits::abs(a)) == std::bit_cast<std::uint64_t>(std::fabs(a)));
  }
}

}  // namespace
}  // namespace vexform::testing
