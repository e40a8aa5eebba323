#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <nlohmann/json.hpp>

#include "../assertions.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

Transform compose(std::string_view text) { return Chain::parse(text).compose(); }

Transform resolve(std::string_view text, const std::vector<Vec3>& points) {
  return ReferenceEngine().resolve(Chain::parse(text), Layout::packed(Role::kXyz, Scalar::kFloat64),
                                   {points.size(), points.data()});
}

// Zeros must be exact.
::testing::AssertionResult close(const Matrix& actual, const Matrix& expected, double tolerance) {
  for (std::size_t r = 0; r < 4; ++r) {
    for (std::size_t c = 0; c < 4; ++c) {
      if (std::abs(actual[r][c] - expected[r][c]) <= tolerance * std::abs(expected[r][c])) continue;
      return ::testing::AssertionFailure()
             << fmt::format("[{}][{}] is {}, not {}", r, c, actual[r][c], expected[r][c]);
    }
  }
  return ::testing::AssertionSuccess();
}

TEST(Chain, TheWorkedExamplesHold) {
  const char* samples = std::getenv("VEXFORM_SAMPLES");
  std::ifstream file(std::filesystem::path(samples != nullptr ? samples : "") / "chain-cases.json");
  if (!file) GTEST_SKIP() << "VEXFORM_SAMPLES has no chain-cases.json";
  const auto cases = nlohmann::json::parse(file);
  // The hardest is a turn about a point 4.5e6 away, where long double leaves 5e-13 in an entry of 8.7.
  for (const auto& one : cases["matrices"]) {
    EXPECT_TRUE(close(compose(one["chain"].get<std::string>()).matrix(), one["rows"], 1e-13)) << one["chain"];
  }
  for (const auto& one : cases["measured_on_points"]) {
    EXPECT_TRUE(close(resolve(one["chain"].get<std::string>(), cases["points"]).matrix(), one["rows"], 1e-13))
        << one["chain"];
  }
  for (const auto& one : cases["refused"]) {
    EXPECT_TRUE(throws_error(Cause::kBadChain, "step ", [&] { compose(one["chain"].get<std::string>()); }))
        << one["chain"];
  }
}

TEST(Chain, StepsApplyInTheOrderWritten) {
  EXPECT_EQ(compose("").matrix(), kIdentity);
  EXPECT_EQ(compose("translate 1 0 0 | rotate z 90 | scale 2 3 4").matrix(),
            (Matrix{{{0, -2, 0, 0}, {3, 0, 0, 3}, {0, 0, 4, 0}, {0, 0, 0, 1}}}));
  EXPECT_EQ(compose("rotate z 45 | rotate z 45").matrix(), compose("rotate z -270").matrix());
}

TEST(Chain, EverySpellingMeansTheSame) {
  const Matrix expected = {{{0, -1, 0, 1}, {1, 0, 0, 2}, {0, 0, 1, 300}, {0, 0, 0, 1}}};
  for (const std::string_view text : {
           "ROTATE Z 90DEG|Translate 1,2,300",
           "\xEF\xBB\xBF# a title\r\n\r\n\trotate z +90. # turn\r\n| translate 1, 2 ,3e2\r\n",
           "rotate axis 0,0,5 90\rtranslate [1 2 300]",
           "rotate xyzw 0 0 1 1 | translate 1.0,2 300",
           "matrix rows [[0, -1, 0, 1],\n [1, 0, 0, 2], # y\n [0, 0, 1, 300]]",
           "matrix columns 0,1,0,0 -1,0,0,0 0,0,1,0 1,2,300,1",
           "matrix rows 0 -1 0 1 1 0 0 2 0 0 1 300 1e-17 0 0 0.9999999999999999",
           "inverse(\n  translate -1\n -2 -300\n  rotate z -90\n)",
           "inverse ( inverse ( rotate euler zyx 90 0 0 ) ) | translate 1 2 300",
           "rotate intrinsic XYZ 0 0 90 | translate 1 2 300",
       }) {
    EXPECT_EQ(compose(text).matrix(), expected) << text;
  }
  EXPECT_EQ(compose("translate 100,200,300").matrix()[2][3], 300);
}

TEST(Chain, TheBuilderMatchesTheText) {
  using enum Axis;
  const Basis basis = {{1, 2, 3}, {1, 1, 0}, {0, 1, 0}, {0, 1, 2}};
  const Chain built = Chain()
                          .translate({1, 2, 3})
                          .scale(2)
                          .scale({1, 2, 3}, Vec3{4, 5, 6})
                          .rotate(kY, radians(0.5))
                          .rotate({1, 2, 3}, degrees(10))
                          .rotate_euler({kZ, kX, kZ}, {degrees(1), degrees(2), degrees(3)})
                          .rotate_intrinsic({kX, kY, kZ}, {degrees(4), degrees(5), degrees(6)})
                          .rotate_quaternion(1, {2, 3, 4})
                          .mirror(kX)
                          .mirror({1, 1, 0})
                          .shear(kZ, kX, 2)
                          .from_frame(basis)
                          .to_frame(basis)
                          .units(Unit::kFoot, Unit::kMetre)
                          .up(kY, kZ)
                          .inverse(Chain().scale(3))
                          .look_at({0, 0, 9}, {0, 0, 0}, {0, 1, 0})
                          .perspective(degrees(50), 2, 1, 99, DepthRange::kZeroToOne)
                          .viewport(0, 0, 64, 32);
  EXPECT_EQ(
      built.compose().matrix(),
      compose("translate 1 2 3 | scale 2 | scale 1 2 3 about 4 5 6 | rotate y 0.5rad | rotate axis 1 2 3 10 |"
              "rotate euler zxz 1 2 3 | rotate intrinsic xyz 4 5 6 | rotate wxyz 1 2 3 4 | mirror x | mirror "
              "plane 1 1 0 |"
              "shear zx 2 | from-frame 1 2 3 1 1 0 0 1 0 0 1 2 | to-frame 1 2 3 1 1 0 0 1 0 0 1 2 | units ft "
              "m | up y z |"
              "inverse (scale 3) | look-at 0 0 9 0 0 0 0 1 0 | perspective 50 2 1 99 zero-to-one | viewport "
              "0 0 64 32")
          .matrix());
  EXPECT_TRUE(throws_error(Cause::kBadChain, "step 2 (rotate): the axis is zero",
                           [] { return Chain().scale(2).rotate(Vec3{}, degrees(1)).compose(); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "not finite",
                           [] { return Chain().rotate(kX, degrees(std::nan(""))).compose(); }));
}

TEST(Chain, ErrorsNameTheStepAndPointAtTheWord) {
  EXPECT_TRUE(throws_error(
      Cause::kBadChain,
      "step 2 (rotate), line 2: expected one of x, y, z, axis, euler, intrinsic, wxyz, xyzw, found 'up'\n"
      "  rotate up 90\n"
      "         ^^",
      [] { compose("scale 2\nrotate up 90"); }));
  for (const auto& [text, words] : std::vector<std::pair<std::string_view, std::string_view>>{
           {"translate 1 2", "expected 3 numbers (X Y Z), found 2"},
           {"translate 1 2 x", "found 'x'"},
           {"translate 1,,2,3", "expected a number"},
           {"translate 0,5 1", "decimal comma"},
           {"translate 1.000,5 1", "decimal comma"},
           {"rotate z 12,5", "decimal comma"},
           {"scale 1,200,300", "thousands"},
           {"translate 4,500,000", "thousands"},
           {"translate 1,200.5 3", "thousands"},
           {"translate 1deg 2 3", "not an angle"},
           {"translate 1 2 3 about center", "expected '|'"},
           {"scale 1e999", "not finite"},
           {"scale 1e200 | scale 1e200", "step 2 (scale): the product overflows"},
           {"scale 1e-200 | scale 1e-200", "underflows"},
           {"rotat z 90", "did you mean 'rotate'"},
           {"rotate euler XYZ 1 2 3", "intrinsic"},
           {"rotate euler xxy 1 2 3", "must differ"},
           {"matrix columns 1 0 0 7 0 1 0 8 0 0 1 9 0 0 0 1", "transposed"},
           {"matrix rows [1 0 0 0 1 0 0 0 1", "']'"},
           {"inverse ( matrix rows 1 2 3 4 5 6 7 8 9 )", "singular"},
           {"inverse ( scale 2 about centroid )", "no inverse"},
           {"inverse ( scale 2", "')'"},
           {"scale 2 )", "closes nothing"},
           {"pinhole 0 1 0 0", "degenerate"},
           {"perspective 180 1 1 2", "field of view"},
           {"fit cube 0", "positive"},
           {"center", "none to measure"},
       }) {
    EXPECT_TRUE(throws_error(Cause::kBadChain, words, [text = text] { compose(text); })) << text;
  }
}

TEST(Chain, SaysWhatKindAMatrixIs) {
  const auto kind = [](std::string_view text) {
    const Transform t = compose(text);
    return fmt::format("{}{}{}", name_of(t.kind()), t.mirrors() ? " mirror" : "",
                       t.singular() ? " singular" : "");
  };
  EXPECT_EQ(kind("rotate axis 1 2 3 4 | translate 1e9 0 0"), "rigid");
  EXPECT_EQ(kind("matrix rows 0.866025 -0.5 0 0.5 0.866025 0 0 0 1"), "rigid");
  EXPECT_EQ(kind("scale -1"), "rigid mirror");
  EXPECT_EQ(kind("scale 1e-150"), "similarity");
  EXPECT_EQ(kind("scale 1 1 -1e-20 | rotate x 30"), "affine mirror");
  EXPECT_EQ(kind("rotate axis 1 2 3 4 | scale 1 0 1 | rotate axis 5 1 2 70"), "affine singular");
  EXPECT_EQ(kind("scale 0"), "affine singular");
  EXPECT_EQ(kind("perspective 60 1 1 10"), "projective mirror");
  EXPECT_EQ(kind("perspective 60 1 1 10 | inverse ( perspective 60 1 1 10 )"), "rigid");
}

TEST(Chain, ACameraKnowsItsDepthAndPixels) {
  const Volume pyramid = {{{{1, 0, -1, 5}, {-1, 0, -1, 5}, {0, 1, -1, 5}, {0, -1, -1, 5}}}, 1, 10};
  EXPECT_EQ(compose("translate 0 0 -5 | perspective 90 1 1 10 | viewport 0 0 8 8").camera(),
            (Camera{{0, 0, -1, 5}, true, Pixels::kViewport, false, pyramid}));
  const Volume box = {{{{2, 0, 0, 1}, {-2, 0, 0, 3}, {0, 2, 0, 1}, {0, -2, 0, 1}}}, -1, 1};
  EXPECT_EQ(compose("scale 2 | ortho -1 3 -1 1 -1 1").camera(),
            (Camera{{0, 0, -2, 0}, false, Pixels::kNone, false, box}));
  EXPECT_EQ(compose("camera rows 9 0 0 0 0 9 0 0 0 0 2 6").camera(),
            (Camera{{0, 0, 1, 3}, true, Pixels::kOpenCv}));
  EXPECT_EQ(compose("pinhole 5 5 1 1 | inverse ( pinhole 5 5 1 1 )").camera(), std::nullopt);
}

TEST(Chain, MeasuringStepsSeeWhatCameBefore) {
  const std::vector<Vec3> points = {{0, 0, 0}, {6, 0, 0}, {0, 8, 0}, {std::nan(""), 99, 99}};
  EXPECT_EQ(resolve("scale 2 | center", points).matrix(), compose("scale 2 | translate -6 -8 0").matrix());
  EXPECT_EQ(resolve("fit sphere 10 | ground y", points).matrix(),
            compose("scale 2 | translate -6 0 0").matrix());
  EXPECT_EQ(resolve("fit cube 2", points).matrix(), compose("translate -3 -4 0 | scale 0.25").matrix());
  EXPECT_EQ(resolve("scale 3 | mirror y about centroid", points).matrix(),
            compose("scale 3 -3 3 | translate 0 16 0").matrix());
  EXPECT_TRUE(
      throws_error(Cause::kBadData, "no extent", [] { resolve("fit cube 1", {{1, 1, 1}, {1, 1, 1}}); }));
  EXPECT_TRUE(throws_error(Cause::kBadData, "no finite vertices", [] { resolve("center", {}); }));
}

TEST(Chain, ReadsMatrixFilesAsPeopleSaveThem) {
  const TemporaryDirectory folder;
  const auto read = [&](std::string_view bytes) {
    return compose(fmt::format("matrix file '{}'", folder.write("A Pose.txt", bytes).string()));
  };
  for (const std::string_view bytes : {
           " 1 0 0 0.5\n 0 1 0 2\n 0 0 1 3\n 0 0 0 1",
           "\uFEFFPose of scan 7\r\n\r\n1,0,0,0.5\r\n0,1,0,2\r\n0,0,1,3\r\n,,,\r\n",
           "1;0;0;0,5\n0;1;0;2\n0;0;1;3\n0;0;0;1\n",
           "1\t0\t0\t0,5\n0\t1\t0\t2\n0\t0\t1\t3\n",
           "# savetxt\n1.0e+00 0 0 5.0e-01 0 1 0 2 0 0 1 3\n",
           "T = [1 0 0 0.5;\n0 1 0 2;\n0 0 1 3;\n0 0 0 1];",
           "Tr: 1 0 0 0.5 0 1 0 2 0 0 1 3",
           "[[1. 0. 0. 0.5]\n [0. 1. 0. 2.]\n [0. 0. 1. 3.]\n [0. 0. 0. 1.]]",
       }) {
    EXPECT_EQ(read(bytes).matrix(), compose("translate 0.5 2 3").matrix()) << bytes;
  }
  EXPECT_TRUE(
      throws_error(Cause::kBadChain, "transposed", [&] { read("1 0 0 0\n0 1 0 0\n0 0 1 0\n7 8 9 1\n"); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "2 rows of 12",
                           [&] { read("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 5 0 1 0 0 0 0 1 0\n"); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "decimal comma", [&] { read("1 0 0,5\n0 1 0,5\n0 0 1,5\n"); }));
  EXPECT_TRUE(
      throws_error(Cause::kBadChain, "'1.0f'", [&] { read("1.0f 0 0 5\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "row is missing",
                           [&] { read("1f 0f 0f 5f\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"); }));
  EXPECT_TRUE(
      throws_error(Cause::kBadChain, "header", [&] { read("0,1,2,3\n1,0,0,5\n0,1,0,0\n0,0,1,0\n"); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "No such file",
                           [&] { compose("matrix file " + (folder.path() / "absent").string()); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "reads no files",
                           [] { Chain::parse("matrix file a.txt", FileAccess::kRefuse); }));
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Chain, TenThousandStepsMakeOneExactMatrix) {
  EXPECT_TRUE(close(compose(repeated("rotate z 0.003 about 7 0 0\n", 10'000)).matrix(),
                    compose("rotate z 30 about 7 0 0").matrix(), 1e-14));
}

TEST(Chain, HasLimits) {
  EXPECT_TRUE(throws_error(Cause::kBadChain, "more than 100000 steps",
                           [] { compose(repeated("scale 1|", kMaxSteps + 1)); }));
  EXPECT_TRUE(
      throws_error(Cause::kBadChain, "levels of inverse", [] { compose(repeated("inverse(", 100'000)); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "measuring steps",
                           [] { resolve(repeated("center|", 65), {{0, 0, 0}}); }));
}

constexpr auto kSteps = std::to_array<std::string_view>(
    {"translate 3 -4 5", "scale 2 -0.5 3 about 1 1 1", "rotate axis 1 2 3 77", "rotate euler zyz 10 20 30",
     "rotate wxyz 1 2 3 4", "mirror plane 1 2 0", "shear yz 0.3", "units in cm",
     "to-frame 1 2 3 1 1 0 0 1 0 0 1 2", "look-at 4 3 5 1 0 -1 0 1 0", "matrix rows 1 2 3 0 1 4 5 6 0",
     "viewport 1 2 3 4", "frustum -1 2 -1 1 1 9", "pinhole 2 3 1 1"});

RC_GTEST_PROP(Chain, FollowedByItsInverseIsTheIdentity, ()) {
  std::string text;
  for (int steps = *rc::gen::inRange(0, 5); steps > 0; --steps)
    text += fmt::format("{} | ", *rc::gen::elementOf(kSteps));
  const Matrix m = compose(fmt::format("{0} inverse ( {0} )", text)).matrix();
  for (std::size_t r = 0; r < 4; ++r) {
    for (std::size_t c = 0; c < 4; ++c) RC_ASSERT(std::abs(m[r][c] - kIdentity[r][c]) < 1e-9);
  }
}

RC_GTEST_PROP(Chain, DamagedTextComposesOrIsRefusedWithItsPlace, ()) {
  std::string text =
      fmt::format("inverse ({})\n{}", *rc::gen::elementOf(kSteps), *rc::gen::elementOf(kSteps));
  for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
    text[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()))] =
        *rc::gen::elementOf(std::string("()[]|,#\n \"'-e.0\xFF"));
  }
  for (std::size_t size = 0; size <= text.size(); ++size) {
    try {
      RC_ASSERT(std::isfinite(compose(std::string(text, 0, size)).matrix()[0][0]));
    } catch (const Error& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("step "));
    }
  }
}

}  // namespace
}  // namespace vexform::testing
