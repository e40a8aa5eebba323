// Layouts, chunks, exact sums and the rule on precision.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "../assertions.h"
#include "vexform/core/precision.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

using enum Role;
using enum Scalar;

TEST(Layout, WideningMovesTheOtherBytesUp) {
  const Layout layout = Layout::records(20, {Attribute::at(2, kXyz, kFloat32, kFloat64)});
  EXPECT_EQ(layout.output_bytes(), 32);
  EXPECT_EQ(layout.position()->output.locations[2], (FieldLocation{0, 18}));
  EXPECT_EQ(std::vector(layout.passthrough_ranges().begin(), layout.passthrough_ranges().end()),
            (std::vector<PassthroughRange>{{{0, 0}, {0, 0}, 2}, {{0, 14}, {0, 26}, 6}}));
  EXPECT_FALSE(layout.supports_in_place());
}

TEST(Layout, RefusesWhatCouldStepOutOfBounds) {
  const auto refused = [](std::string_view words, std::size_t stride,
                          const std::vector<Attribute>& attributes) {
    return throws_error(Cause::kBadArgument, words, [&] { Layout::records(stride, attributes); });
  };
  EXPECT_TRUE(refused("attributes[0] reaches byte 13", 12, {Attribute::at(1, kXyz, kFloat32)}));
  EXPECT_TRUE(refused("past the stride", 65535, {Attribute::at(65530, kXyz, kFloat32)}));
  EXPECT_TRUE(refused("attributes[1] overlaps", 24,
                      {Attribute::at(0, kXyz, kFloat32), Attribute::at(8, kNormal, kFloat32)}));
  EXPECT_TRUE(refused("over the limit", 65535, {Attribute::at(0, kXyz, kFloat32, kFloat64)}));
  EXPECT_TRUE(refused("1 to 13", 12, {}));
  EXPECT_TRUE(refused("linear map", 12, {Attribute::at(0, kLinear, kFloat32)}));
  EXPECT_TRUE(refused("same role", 24, {Attribute::at(0, kXyz, kFloat32), Attribute::at(12, kXy, kFloat32)}));
  EXPECT_TRUE(refused("needs a scale", 12, {Attribute::at(0, kNormal, kInt8)}));
}

TEST(Chunk, AnOutputIsItsInputOrApartFromIt) {
  std::vector<float> table(600, 1);
  const auto run = [&](const Layout& layout, std::size_t from, std::size_t to) {
    return ReferenceEngine().transform({}, layout, {50, &table[from], &table[to]}).tally.records;
  };
  EXPECT_TRUE(
      throws_error(Cause::kBadArgument, "overlaps", [&] { run(Layout::packed(kXyz, kFloat32), 0, 149); }));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "overlaps",
                           [&] { run(Layout::packed(kXyz, kFloat32, kFloat64), 0, 0); }));
  EXPECT_EQ(run(Layout::packed(kXyz, kFloat32), 150, 0), 50);
  const Layout columns = Layout::arrays({{kXyz, kFloat32, {}, 24, 24}});
  EXPECT_EQ(run(columns, 0, 3), 50);
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "overlaps", [&] { run(columns, 0, 4); }));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "null",
                           [&] { ReferenceEngine().transform({}, columns, {1, table.data()}); }));
}

RC_GTEST_PROP(ExactSum, AgreesWithIntegerArithmeticInAnyOrder, (const std::vector<std::int32_t>& numbers)) {
  const int exponent = *rc::gen::resize(100, rc::gen::inRange(-1074, 980));
  std::int64_t total = 0;
  ExactSum forward;
  std::array<ExactSum, 2> halves;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    total += numbers[i];
    forward.add(std::ldexp(numbers[i], exponent));
    halves[i % 2].add(std::ldexp(numbers[numbers.size() - 1 - i], exponent));
  }
  halves[0].merge(halves[1]);
  RC_ASSERT(forward == halves[0]);
  RC_ASSERT(forward.mean(1) == std::ldexp(static_cast<double>(total), exponent));
}

// A float32 cube of this side, with a corner at `start` on each axis.
bool loses(std::string_view chain, float side, float start = 0) {
  const std::array<float, 6> corners = {start, start, start, start + side, start + side, start + side};
  const Transform transform = Chain::parse(chain).compose();
  const Layout layout = Layout::packed(kXyz, kFloat32);
  const auto refused = [&](bool in_place) -> bool {
    std::array<float, 6> input = corners;
    std::array<float, 6> output{};
    return throws_error(Cause::kPrecisionLost, "", [&] {
      ReferenceEngine().transform(transform, layout, {2, input.data(), (in_place ? input : output).data()});
    });
  };
  EXPECT_EQ(refused(true), refused(false)) << chain;
  return refused(false);
}

TEST(Precision, IsLostOnlyWhenTheStepIsBothCoarserAndLargeEnoughToMatter) {
  EXPECT_TRUE(loses("translate 500000 4500000 0", 100));
  EXPECT_FALSE(loses("translate 1000 0 0", 10));
  EXPECT_FALSE(loses("translate 10 0 0", 100, 4500000));  // It was that coarse already.
  EXPECT_FALSE(loses("scale 1e6", 100));
  EXPECT_TRUE(loses("scale 1e-50", 100));                 // It underflows.
  EXPECT_FALSE(loses("translate 4000 0 0", 5));           // 512 times coarser, but 0.00024 of 8.7 is little.
  EXPECT_TRUE(loses("translate 4000 0 0", 0.5F));         // The same step is over 1e-4 of this diagonal.
  EXPECT_TRUE(loses("translate 4000 4000 4000", 1e-5F));  // Rounding makes it one point.
  EXPECT_FALSE(loses("translate 4000 0 0", 0));
}

TEST(Precision, PlainIntegersMustStayWhole) {
  const Layout layout = Layout::packed(kXyz, kInt32);
  const auto run = [&](std::string_view chain, bool in_place) {
    std::array<std::int32_t, 3> input = {2, 4, 7};
    std::array<std::int32_t, 3> output{};
    auto& result = in_place ? input : output;
    ReferenceEngine().transform(Chain::parse(chain).compose(), layout, {1, input.data(), result.data()});
    return result;
  };
  EXPECT_EQ(run("scale 0.5 0.5 1", false), (std::array{1, 2, 7}));
  EXPECT_EQ(run("rotate z 90", true), (std::array{-4, 2, 7}));
  EXPECT_TRUE(throws_error(Cause::kPrecisionLost, "whole", [&] { run("scale 0.5", false); }));
  EXPECT_TRUE(throws_error(Cause::kPrecisionLost, "whole", [&] { run("scale 0.5", true); }));
}

}  // namespace
}  // namespace vexform::testing
