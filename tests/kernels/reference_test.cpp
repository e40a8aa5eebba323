// The reference engine against geometry worked out here, step by step, in long double.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numbers>

#include "../assertions.h"
#include "fake_engines.h"
#include "generated_buffers.h"
#include "vexform/kernels/reference/reference_engine.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform::testing {
namespace {

using enum Role;
using Point = std::array<long double, 3>;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A step, with what it does to one point. It shares no code with composition.
struct Move {
  std::function<Point(Point)> apply;
  long double gain = 1;   // The most that it stretches a length.
  long double shift = 0;  // The most that it moves the origin.
};

double between(double low, double high) {
  return low + ((high - low) * *rc::gen::resize(100, rc::gen::inRange(0, 1 << 30)) / (1 << 30));
}

Vec3 any_vector(double size) { return {between(-size, size), between(-size, size), between(-size, size)}; }

Move add_any_step(Chain& chain) {
  const int a = *rc::gen::element(0, 1, 2);
  const int b = (a + 1) % 3;
  const int c = (a + 2) % 3;
  switch (*rc::gen::element(0, 1, 2, 3)) {
    case 0: {
      const Vec3 t = any_vector(1000);
      chain.translate(t);
      return {[=](Point p) { return Point{p[0] + t[0], p[1] + t[1], p[2] + t[2]}; }, 1,
              std::hypot(t[0], t[1], t[2])};
    }
    case 1: {
      const Vec3 s = {between(0.5, 2) * *rc::gen::element(1, -1), between(0.5, 2), between(0.5, 2)};
      chain.scale(s);
      return {[=](Point p) { return Point{p[0] * s[0], p[1] * s[1], p[2] * s[2]}; }, 2};
    }
    case 2: {
      const double angle = between(-400, 400);
      chain.rotate(static_cast<Axis>(a), degrees(angle));
      const long double turn = angle * std::numbers::pi_v<long double> / 180;
      return {[=](Point p) {
        p[c] = (std::exchange(p[b], (p[b] * std::cos(turn)) - (p[c] * std::sin(turn))) * std::sin(turn)) +
               (p[c] * std::cos(turn));
        return p;
      }};
    }
    default: {
      const double k = between(-1, 1);
      chain.shear(static_cast<Axis>(a), static_cast<Axis>(b), k);
      return {[=](Point p) {
                p[a] += k * p[b];
                return p;
              },
              2};
    }
  }
}

struct Path {
  Chain chain;
  std::vector<Move> moves;

  Path() {
    for (int steps = *rc::gen::inRange(0, 9); steps > 0; --steps) moves.push_back(add_any_step(chain));
  }

  Point operator()(Point p) const {
    for (const Move& move : moves) p = move.apply(p);
    return p;
  }

  // No coordinate, entry times coordinate, or partial sum is larger than this.
  [[nodiscard]] double size_bound(const Vec3& p) const {
    long double size = std::hypot(p[0], p[1], p[2]);
    for (const Move& move : moves) size = (size * move.gain) + move.shift;
    return static_cast<double>(size);
  }
};

template <class T>
T run(const Transform& transform, const Layout& layout, const T& input, TransformStats* tally = nullptr,
      bool divide = false) {
  T output{};
  const Report report = ReferenceEngine().transform(
      transform, layout, {sizeof(T) / layout.input_bytes(), &input, &output}, {divide, true});
  if (tally != nullptr) *tally = report.tally;
  return output;
}

Transform compose(std::string_view chain) { return Chain::parse(chain).compose(); }

Layout doubles(std::initializer_list<Role> roles) {
  std::vector<Attribute> attributes;
  std::uint16_t stride = 0;
  for (const Role role : roles) {
    attributes.push_back(Attribute::at(stride, role, Scalar::kFloat64));
    stride += components_of(role) * sizeof(double);
  }
  return Layout::records(stride, attributes);
}

Point difference(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

Point cross(const Point& a, const Point& b) {
  return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]), (a[0] * b[1]) - (a[1] * b[0])};
}

Point unit(const Point& v, long double sign = 1) {
  const long double length = sign * std::hypot(v[0], v[1], v[2]);
  return {v[0] / length, v[1] / length, v[2] / length};
}

Vec3 narrow(const Point& p) {
  return {static_cast<double>(p[0]), static_cast<double>(p[1]), static_cast<double>(p[2])};
}

long double distance(const Vec3& a, const Point& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

// Rounding the matrix costs half an epsilon of the terms, and so does each of three fused
// multiply-adds: 2 epsilon of size_bound. The long double arithmetic adds under 0.1 epsilon.
RC_GTEST_PROP(Reference, PositionsAreWithinTheDerivedBound, ()) {
  const Path path;
  const Vec3 wide = any_vector(100);
  const std::array single = {static_cast<float>(wide[0]), static_cast<float>(wide[1]),
                             static_cast<float>(wide[2])};
  const double tolerance = 2.1 * kEpsilon * path.size_bound(wide);
  const Vec3 from_wide = run(path.chain.compose(), layout_named("xyz64"), wide);
  const auto from_single = run(path.chain.compose(), layout_named("xyz32"), single);
  for (std::size_t i = 0; i < 3; ++i) {
    RC_ASSERT(std::abs(from_wide[i] - path({wide[0], wide[1], wide[2]})[i]) <= tolerance);
    const long double exact = path({single[0], single[1], single[2]})[i];
    RC_ASSERT(std::abs(from_single[i] - exact) <= tolerance + (std::abs(exact) * 0x1p-24));
  }
}

// A tiny square at p, with sides u and v, is carried along. Its image says what the direction and the
// normal must become. Central differences over 1e-6 are exact to about 1e-9 here.
RC_GTEST_PROP(Reference, NormalsAndDirectionsFollowTheSurface, (bool projective)) {
  Path path;
  if (projective) {
    const Vec3 c = any_vector(0.02);
    path.chain = Chain()
                     .matrix({kIdentity[0], kIdentity[1], kIdentity[2], {c[0], c[1], c[2], -1}}, true)
                     .then(path.chain);
    path.moves.insert(path.moves.begin(), {[=](Point p) {
                        const long double w = (c[0] * p[0]) + (c[1] * p[1]) + (c[2] * p[2]) - 1;
                        return Point{p[0] / w, p[1] / w, p[2] / w};
                      }});
  }
  const Vec3 p = any_vector(10);
  const Point u = {1, between(-1, 1), between(-0.5, 0.5)};
  const Point v = {between(-0.4, 0.4), 1, between(-2, 2)};
  const auto slope = [&](const Point& d) {
    constexpr long double kStep = 1e-6L;
    const auto at = [&](long double t) {
      return path({p[0] + (t * d[0]), p[1] + (t * d[1]), p[2] + (t * d[2])});
    };
    const Point change = difference(at(kStep), at(-kStep));
    return Point{change[0] / (2 * kStep), change[1] / (2 * kStep), change[2] / (2 * kStep)};
  };
  const Transform transform = path.chain.compose();
  const auto out = run(transform, doubles({kXyz, kDirection, kTangent, kNormal}),
                       std::array{p, narrow(u), narrow(v), narrow(cross(u, v))});
  RC_ASSERT(distance(out[1], slope(u)) < 1e-6);
  RC_ASSERT(distance(out[2], unit(slope(v))) < 1e-6);
  // A mirror reverses the winding, and the normal stays on the side that it was on.
  RC_ASSERT(distance(out[3], unit(cross(slope(u), slope(v)), transform.mirrors() ? -1 : 1)) < 1e-6);
}

TEST(Reference, HomogeneousPointsAreNotDividedUnlessAsked) {
  const std::array<Vec4, 3> points = {{{1, 2, 3, 1}, {1, 2, 3, 0}, {2, 4, 6, 2}}};
  TransformStats tally;
  EXPECT_EQ(run(compose("translate 10 0 0"), doubles({kXyzw}), points, &tally),
            (std::array<Vec4, 3>{{{11, 2, 3, 1}, {1, 2, 3, 0}, {22, 4, 6, 2}}}));
  EXPECT_EQ(tally.bounds, (Bounds{{11, 2, 3}, {22, 4, 6}}));
  const auto divided = run(compose("translate 10 0 0"), doubles({kXyzw}), points, &tally, true);
  EXPECT_EQ(divided[2], (Vec4{11, 2, 3, 1}));
  EXPECT_TRUE(std::isnan(divided[1][0]));
  EXPECT_EQ(tally.no_image, 1);
}

TEST(Reference, PointsWithNoImageBecomeNanAndAreCounted) {
  const std::array<Vec3, 3> points = {{{49, 98, 49}, {1, 1, 0}, {1, 1, -2}}};
  TransformStats tally;
  auto out = run(compose("pinhole 1 1 0 0"), doubles({kXyz}), points, &tally);
  EXPECT_EQ(out[0], (Vec3{1, 2, 1. / 49}));
  EXPECT_TRUE(std::isnan(out[1][0]) && std::isnan(out[2][2]));
  EXPECT_EQ(tally.no_image, 2);
  // The same matrix with no camera in its chain has no behind.
  out = run(Transform(compose("pinhole 1 1 0 0").matrix()), doubles({kXyz}), points, &tally);
  EXPECT_EQ(out[2], (Vec3{-0.5, -0.5, -0.5}));
  EXPECT_EQ(tally.no_image, 1);
}

TEST(Reference, WhatIsNotFiniteOrZeroPassesThrough) {
  const std::array<Vec3, 6> records = {
      {{kNan, 2, 3}, {0, 0, 0}, {-0.0, kInfinity, 5}, {0, 3e-200, 0}, {0, -0.0, 1}, {kNan, 7, 0}}};
  TransformStats tally;
  const auto out = run(compose("scale 2 -1 1"), doubles({kXyz, kNormal}), records, &tally);
  EXPECT_EQ(out[0][1], 2);
  EXPECT_EQ(out[1], (Vec3{0, 0, 0}));
  EXPECT_EQ(out[2], (Vec3{0, kInfinity, 5}));
  EXPECT_EQ(out[3], (Vec3{0, -1, 0}));
  EXPECT_EQ(out[5][1], 7);
  EXPECT_EQ(tally.non_finite, 2);
  EXPECT_EQ(tally.bounds, (Bounds{{0, 0, 1}, {0, 0, 1}}));
  EXPECT_FALSE(std::signbit(tally.input_bounds.min[1]));
}

TEST(Reference, AMirrorNegatesHandednessAndFlatteningKeepsANormal) {
  EXPECT_EQ(run(compose("mirror x"), doubles({kTangent4}), Vec4{3, 0, 0, 1}), (Vec4{-1, 0, 0, -1}));
  EXPECT_EQ(run(compose("rotate z 90"), doubles({kTangent4}), Vec4{3, 0, 0, -1}), (Vec4{0, 1, 0, -1}));
  EXPECT_EQ(run(compose("scale 1 1 0"), doubles({kNormal}), Vec3{0.6, 0, -0.8}), (Vec3{0, 0, -1}));
}

TEST(Reference, IntegersTakeTheirScaleBiasAndByteOrder) {
  const Encoding big{Scalar::kInt16, true, {0.5, 0.5, 2}, {100, 0, 0}};
  const Layout layout = Layout::records(6, {{.input = AttributeStorage::adjacent(big), .output = {big}}});
  // (102, -1, 512) moves to (103.2, -1, 514), and 103.2 rounds to 103.
  const std::array<std::uint8_t, 6> bytes = {0, 4, 0xFF, 0xFE, 1, 0};
  TransformStats tally;
  EXPECT_EQ(run(compose("translate 1.2 0 2"), layout, bytes, &tally),
            (std::array<std::uint8_t, 6>{0, 6, 0xFF, 0xFE, 1, 1}));
  EXPECT_EQ(tally.bounds.max, (Vec3{103, -1, 514}));
  EXPECT_TRUE(
      throws_error(Cause::kOverflow, "int16", [&] { run(compose("translate 20000 0 0"), layout, bytes); }));
}

TEST(Reference, ALinearMapIgnoresTheChain) {
  Attribute pair = Attribute::at(0, kLinear, Scalar::kFloat64);
  pair.map_order = 2;
  pair.map_start = 1;
  EXPECT_EQ(run(compose("scale 9"), Layout::records(16, {pair}, {0, 1, 2, 3, 4}), std::array{10., 1.}),
            (std::array{12., 34.}));
}

TEST(Reference, Measures) {
  const std::array<Vec3, 4> points = {{{0, 0, 0}, {3, 0, 0}, {kNan, 0, 0}, {0, 6, 1.5}}};
  const Measurement m =
      ReferenceEngine().measure(compose("scale 2 | translate 0 0 2"), doubles({kXyz}), {4, points.data()});
  EXPECT_EQ(m.points, 3);
  EXPECT_EQ(m.non_finite, 1);
  EXPECT_EQ(m.bounds, (Bounds{{0, 0, 2}, {6, 12, 5}}));
  EXPECT_EQ(m.centroid(), (Vec3{2, 4, 3}));
  EXPECT_EQ(m.radius(), 13);
}

TEST(Reference, RefusesWhatHasNoMeaning) {
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "plane",
                           [] { run(compose("rotate x 1"), doubles({kXy}), std::array{1., 2.}); }));
  EXPECT_EQ(run(compose("rotate x 30 | rotate x 150"), doubles({kXy}), std::array{1., 2.}),
            (std::array{1., -2.}));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "need a position",
                           [] { run(compose("pinhole 1 1 0 0"), doubles({kNormal}), Vec3{}); }));
}

TEST(Verifying, FindsOneWrongBit) {
  const Layout& layout = layout_named("intensity");
  const auto verify = [&](std::size_t byte, Coverage coverage) {
    FaultyEngine faulty(byte);
    GeneratedBuffers buffers(layout, {1000, Values::kOrdinary, true});
    return VerifyingEngine(faulty, coverage).transform(compose("scale 3"), layout, buffers.chunk()).verified;
  };
  EXPECT_TRUE(throws_error(Cause::kMismatch, "record 200 holds", [&] { verify(16 * 200, Coverage::kAll); }));
  EXPECT_TRUE(
      throws_error(Cause::kMismatch, "pass through", [&] { verify((16 * 200) + 12, Coverage::kAll); }));
  EXPECT_TRUE(
      throws_error(Cause::kMismatch, "record 999 holds", [&] { verify(16 * 999, Coverage::kSample); }));
  EXPECT_EQ(verify(16 * 200, Coverage::kSample), 192);
  EXPECT_EQ(verify(16 * 1000, Coverage::kAll), 1000);
}

}  // namespace
}  // namespace vexform::testing
