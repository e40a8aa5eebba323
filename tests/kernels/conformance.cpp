// What every engine must do: give the reference's bits, and keep the rules for results.

#include "conformance.h"

#include <random>
#include <thread>

#include "../assertions.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

constexpr Options kLenient = {.allow_precision_loss = true};

Transform compose(std::string_view chain) { return Chain::parse(chain).compose(); }

}  // namespace

void Conformance::SetUp() {
  try {
    engine_ = GetParam().make();
  } catch (const Error& error) {
    if (error.cause() != Cause::kUnavailable) throw;
    GTEST_SKIP() << error.what();
  }
}

::testing::AssertionResult Conformance::agrees(const Transform& transform, const Layout& layout,
                                               const GeneratedBuffers::Shape& shape, Options options) {
  options.allow_precision_loss = true;
  ReferenceEngine reference;
  GeneratedBuffers expected(layout, shape);
  GeneratedBuffers actual = expected;
  const auto failure = [&](const std::string& what) {
    return ::testing::AssertionFailure()
           << what << "; count " << shape.count << ", shifts " << shape.input_shift << " and "
           << shape.output_shift << (shape.in_place ? ", in place" : "") << ", first entry "
           << transform.matrix()[0][0];
  };
  if (layout.position() != nullptr && engine_->measure(transform, layout, actual.chunk()) !=
                                          reference.measure(transform, layout, expected.chunk())) {
    return failure("the measurements differ");
  }
  // Hostile values can overflow, which both must then refuse.
  const auto tally_from = [&](Engine& engine, GeneratedBuffers& buffers) -> std::optional<TransformStats> {
    try {
      return engine.transform(transform, layout, buffers.chunk(), options).tally;
    } catch (const Error& error) {
      if (error.cause() != Cause::kOverflow || shape.values != Values::kHostile) throw;
      return std::nullopt;
    }
  };
  const std::optional<TransformStats> tally = tally_from(reference, expected);
  if (tally_from(*engine_, actual) != tally) return failure("the tallies differ");
  const std::string difference = tally ? actual.difference_from(expected) : "";
  return difference.empty() ? ::testing::AssertionSuccess() : failure(difference);
}

TEST_P(Conformance, EveryLayoutAndKindOfTransform) {
  for (const auto& [name, layout] : layouts()) {
    for (const Transform& transform : transforms_for(layout)) {
      const std::uint64_t count = name == "wide" ? 75 : 1003;
      ASSERT_TRUE(agrees(transform, layout, {count, Values::kOrdinary})) << name;
      ASSERT_TRUE(agrees(transform, layout, {count, Values::kHostile, layout.supports_in_place()})) << name;
      if (name.starts_with("xyzw") || name == "every vector") {
        ASSERT_TRUE(agrees(transform, layout, {count, Values::kOrdinary}, {.divide = true})) << name;
        ASSERT_TRUE(agrees(transform, layout, {count, Values::kHostile}, {.divide = true})) << name;
      }
    }
  }
}

TEST_P(Conformance, Float32ArithmeticOnEveryLayoutThatSupportsIt) {
  for (const auto& [name, layout] : layouts()) {
    if (select_arithmetic(Arithmetic::kFloat32, layout) != Arithmetic::kFloat32) continue;
    for (const Transform& transform : transforms_for(layout)) {
      const std::uint64_t count = name == "wide" ? 75 : 1003;
      ASSERT_TRUE(agrees(transform, layout, {count, Values::kOrdinary, false, 4, 8},
                         {.divide = true, .arithmetic = Arithmetic::kFloat32}))
          << name;
      ASSERT_TRUE(agrees(transform, layout, {count, Values::kHostile, layout.supports_in_place()},
                         {.arithmetic = Arithmetic::kFloat32}))
          << name;
    }
  }
}

TEST_P(Conformance, CountsAroundEveryEdge) {
  std::vector<std::uint64_t> edges = GetParam().edges;
  for (const std::uint64_t edge : {1, 4, 8, 16, 32, 64, 128, 256, 512}) edges.push_back(edge);
  for (const std::uint64_t edge : edges) {
    for (const std::string_view name : {"xyz32", "xyzw64", "unaligned", "separate arrays"}) {
      if (edge > 20000 && name != "xyz32") continue;
      const Layout& layout = layout_named(name);
      for (const std::uint64_t count : {edge - 1, edge, edge + 1}) {
        ASSERT_TRUE(agrees(transforms_for(layout)[2], layout,
                           {count, Values::kHostile, count % 3 == 0 && edge < 20000}))
            << name;
      }
    }
  }
}

TEST_P(Conformance, EveryMisalignment) {
  for (const std::string_view name : {"xyz32", "xyz64", "vertex"}) {
    const Layout& layout = layout_named(name);
    const Transform transform = transforms_for(layout)[2];
    for (std::size_t shift = 0; shift < 64; ++shift) {
      ASSERT_TRUE(agrees(transform, layout, {41, Values::kOrdinary, true, shift})) << name;
      ASSERT_TRUE(agrees(transform, layout, {41, Values::kOrdinary, false, shift, shift * 5 % 64})) << name;
    }
  }
}

TEST_P(Conformance, AJobInUnevenChunksEqualsOneCall) {
  for (const std::string_view name : {"unaligned widening", "separate arrays"}) {
    const Layout& layout = layout_named(name);
    const Transform transform = transforms_for(layout)[2];
    GeneratedBuffers expected(layout, {9000, Values::kHostile});
    GeneratedBuffers actual = expected;
    const TransformStats tally =
        ReferenceEngine().transform(transform, layout, expected.chunk(), kLenient).tally;

    const auto job = engine_->open(transform, layout, kLenient);
    std::vector<Job::Ticket> tickets;
    std::uint64_t first = 0;
    for (const std::uint64_t length : {1, 0, 4000, 7, 2, 3, 5, 3982, 1000}) {
      tickets.push_back(job->submit(actual.chunk().slice(layout, first, length)));
      first += length;
    }
    EXPECT_EQ(job->wait(tickets[3]).tally.records, 7);
    EXPECT_EQ(job->wait(tickets[2]).tally.records, 4000);
    EXPECT_TRUE(throws_error(Cause::kBadArgument, "not pending", [&] { job->wait(tickets[2]); }));
    const Report report = job->finish();
    EXPECT_EQ(report.tally, tally);
    EXPECT_NE(report.backend, Backend::kAuto);
    EXPECT_EQ(actual.difference_from(expected), "") << name;
  }
}

TEST_P(Conformance, ThreadsShareAJobAndItsEnginesBuffers) {
  constexpr std::uint64_t kLength = 1500;
  constexpr std::size_t kThreads = 3;
  constexpr std::size_t kRounds = 4;
  const Layout& layout = layout_named("vertex");
  const Transform transform = transforms_for(layout)[2];
  GeneratedBuffers expected(layout, {kLength * kThreads * kRounds, Values::kHostile, true});
  GeneratedBuffers actual = expected;
  const TransformStats tally =
      ReferenceEngine().transform(transform, layout, expected.chunk(), kLenient).tally;

  const auto job = engine_->open(transform, layout, kLenient);
  std::vector<std::jthread> threads;
  for (std::size_t t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t, all = actual.chunk()] {
      const Buffer buffer = engine_->allocate(kLength * layout.input_bytes());
      for (std::size_t round = 0; round < kRounds; ++round) {
        std::byte* records = all.slice(layout, ((round * kThreads) + t) * kLength, kLength).outputs[0];
        std::memcpy(buffer.data(), records, buffer.size);
        job->wait(job->submit({kLength, buffer.data(), buffer.data(), buffer.memory}));
        std::memcpy(records, buffer.data(), buffer.size);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(job->finish().tally, tally);
  EXPECT_EQ(actual.difference_from(expected), "");
}

TEST_P(Conformance, ACancelledOrDroppedJobLeavesTheEngineWorking) {
  const Layout& layout = layout_named("xyz32");
  GeneratedBuffers buffers(layout, {5000});
  for (const bool cancel : {true, false}) {
    const auto job = engine_->open({}, layout);
    job->submit(buffers.chunk());
    if (!cancel) continue;
    job->cancel();
    EXPECT_TRUE(throws_error(Cause::kCancelled, "", [&] { job->submit(buffers.chunk()); }));
    EXPECT_TRUE(throws_error(Cause::kCancelled, "", [&] { job->finish(); }));
  }
  EXPECT_TRUE(agrees(transforms_for(layout)[0], layout, {5000}));
}

TEST_P(Conformance, AStopRequestCancelsOnlyTheCallsOfItsContext) {
  const Layout& layout = layout_named("xyz32");
  GeneratedBuffers expected(layout, {500, Values::kOrdinary, true});
  GeneratedBuffers actual = expected;
  const std::stop_source stop;
  const ExecutionContext context = {.stop_token = stop.get_token()};
  const auto job = engine_->open(compose("scale 2"), layout, {}, context);
  stop.request_stop();
  EXPECT_TRUE(throws_error(Cause::kCancelled, "", [&] { job->submit(actual.chunk()); }));
  EXPECT_TRUE(throws_error(Cause::kCancelled, "", [&] {
    engine_->transform(compose("scale 2"), layout, actual.chunk(), {}, context);
  }));
  EXPECT_TRUE(throws_error(Cause::kCancelled, "",
                           [&] { engine_->measure({}, layout, actual.chunk(), Centroid::kSkip, context); }));
  EXPECT_EQ(actual.difference_from(expected), "");
  EXPECT_TRUE(agrees(transforms_for(layout)[0], layout, {500}));
}

TEST_P(Conformance, TheCentroidIsExactForRandomExponents) {
  std::mt19937 random(1);
  for (const int exponent_range : {3, 20, 45, 200}) {
    // Each value cancels with its negation elsewhere in the array, which leaves one 0.25 on each axis.
    std::vector<double> values(3 * 8192);
    for (std::size_t i = 3; i < values.size() / 2; ++i) {
      values[i] = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                             static_cast<int>(random() % exponent_range));
      values[i + (values.size() / 2)] = -values[i];
    }
    std::fill_n(values.begin(), 3, 0.25);
    EXPECT_EQ(engine_->measure({}, layout_named("xyz64"), {8192, values.data()}).centroid(),
              (Vec3{0x1p-15, 0x1p-15, 0x1p-15}));
  }
}

TEST_P(Conformance, TheCentroidIsExactWhateverTheMagnitudes) {
  // Everything cancels but the ones, which a sum in any float type would lose.
  std::vector<Vec3> points;
  for (int exponent = -1000; exponent <= 1020; exponent += 5)
    points.push_back({std::ldexp(1.1, exponent), 0x1p1023, 1});
  for (std::size_t i = 0, half = points.size(); i < half; ++i)
    points.push_back({-points[i][0], -0x1p1023, 1});
  points.push_back({static_cast<double>(points.size() + 1), 0, 1});
  const Measurement measurement = engine_->measure({}, layout_named("xyz64"), {points.size(), points.data()});
  EXPECT_EQ(measurement.centroid(), (Vec3{1, 0, 1}));
}

TEST_P(Conformance, OverflowIsAnError) {
  for (const std::size_t index : {0, 300, 999}) {
    std::vector<float> points(3000, 1);
    points[(3 * index) + 1] = 2e38F;
    std::vector<float> out(points.size());
    EXPECT_TRUE(throws_error(Cause::kOverflow, "1 of the results overflow float32", [&] {
      engine_->transform(compose("scale 2"), layout_named("xyz32"), {1000, points.data(), out.data()});
    }));
  }
}

TEST_P(Conformance, LostPrecisionIsAnErrorThatLeavesDataInPlaceAlone) {
  const Layout& layout = layout_named("xyz32");
  const Transform to_map = compose("translate 500000 4500000 0");
  GeneratedBuffers untouched(layout, {1000, Values::kOrdinary, true});
  GeneratedBuffers in_place = untouched;
  EXPECT_TRUE(throws_error(Cause::kPrecisionLost, "steps of 0.5",
                           [&] { engine_->transform(to_map, layout, in_place.chunk()); }));
  EXPECT_EQ(in_place.difference_from(untouched), "");

  GeneratedBuffers apart(layout, {1000});
  EXPECT_TRUE(throws_error(Cause::kPrecisionLost, "float64",
                           [&] { engine_->transform(to_map, layout, apart.chunk()); }));
  const auto job = engine_->open(to_map, layout);
  job->submit(apart.chunk());
  EXPECT_TRUE(throws_error(Cause::kPrecisionLost, "float64", [&] { job->finish(); }));

  GeneratedBuffers widened(layout_named("widening"), {1000});
  EXPECT_EQ(engine_->transform(to_map, layout_named("widening"), widened.chunk()).tally.records, 1000);
}

}  // namespace vexform::testing
