#include <gtest/gtest.h>

#include "../assertions.h"
#include "fake_engines.h"
#include "sample_meshes.h"
#include "vexform/kernels/engine/auto_engine.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

// The reference engine stands in for the GPU, so a result shows which was chosen.
constexpr Backend kGpu = Backend::kReference;

// The GPU wins on resident data from 1,000 points, and on pinned data from 2,000. Staging always loses.
constexpr CostModel kCosts = {
    .cpu = {0, 3}, .gpu_from_host = {24'000, 4}, .gpu_from_pinned = {24'000, 2}, .gpu_resident = {24'000, 1}};

class Auto : public ::testing::Test {
 public:
  AutoEngine make(double threshold_seconds, bool has_gpu = true) {
    const auto make_gpu = [=, this]() -> std::unique_ptr<LocalEngine> {
      ++starts;
      if (!has_gpu) throw_error(Cause::kUnavailable, "no usable GPU");
      return std::make_unique<SpyEngine>([](const Layout&, const Chunk&) {});
    };
    return AutoEngine(make_gpu, {threshold_seconds, 6000, [](LocalEngine&, LocalEngine&) { return kCosts; }});
  }

  Chunk chunk(std::uint64_t count, Memory memory) {
    return {count, mesh.points.data(), output.data(), memory};
  }

  Backend transforms(Engine& engine, std::uint64_t count, Memory memory) {
    return engine.transform({}, packed_xyz(), chunk(count, memory)).backend;
  }

  Backend holds(Engine& engine, std::uint64_t count) {
    return engine.upload(packed_xyz(), chunk(count, Memory::kHost))->info().backend;
  }

  int starts = 0;
  Mesh mesh = random_mesh(3000, 0, 1);
  std::vector<float> output = mesh.points;
};

TEST_F(Auto, AShortRunNeverStartsTheGpu) {
  AutoEngine engine = make(1000);
  EXPECT_EQ(transforms(engine, 3000, Memory::kPinned), Backend::kCpu);
  EXPECT_EQ(engine.borrow(packed_xyz(), mesh.chunk())->info().backend, Backend::kCpu);
  EXPECT_EQ(holds(engine, 499), Backend::kCpu);
  EXPECT_EQ(starts, 0);
}

TEST_F(Auto, OnceItHasWaitedItTakesTheCheaper) {
  AutoEngine engine = make(0);
  EXPECT_EQ(transforms(engine, 3000, Memory::kPinned), Backend::kCpu);
  EXPECT_EQ(transforms(engine, 2001, Memory::kPinned), kGpu);
  EXPECT_EQ(transforms(engine, 1999, Memory::kPinned), Backend::kCpu);
  EXPECT_EQ(transforms(engine, 3000, Memory::kHost), Backend::kCpu);
  EXPECT_EQ(engine.measure({}, packed_xyz(), chunk(3000, Memory::kPinned)).backend, kGpu);
  const auto job = engine.open({}, packed_xyz());
  job->submit(chunk(3000, Memory::kPinned));
  EXPECT_EQ(job->wait(job->submit(chunk(1, Memory::kPinned))).backend, kGpu);
  EXPECT_EQ(job->finish().backend, kGpu);
  EXPECT_EQ(starts, 1);
}

TEST_F(Auto, OnlyMemoryThatTheGpuWillGetIsPinned) {
  AutoEngine engine = make(0);
  const std::span all = std::as_writable_bytes(std::span(output));
  EXPECT_EQ(engine.pin(all), nullptr);
  transforms(engine, 1, Memory::kHost);
  EXPECT_NE(engine.pin(all), nullptr);
  EXPECT_EQ(engine.pin(all.first(1999 * 12)), nullptr);
}

TEST_F(Auto, AnUploadGoesWhereItsPassesAreCheaper) {
  AutoEngine engine = make(1000);
  EXPECT_EQ(holds(engine, 1001), kGpu);
  EXPECT_EQ(holds(engine, 999), Backend::kCpu);
}

TEST_F(Auto, AGpuThatWasTooFullToTimeIsTriedAgain) {
  const auto measure = [&](LocalEngine&, LocalEngine&) {
    if (++starts == 1) throw_error(Cause::kExhausted, "out of memory");
    return kCosts;
  };
  AutoEngine engine([] { return std::make_unique<ReferenceEngine>(); }, {1000, 6000, measure});
  EXPECT_EQ(holds(engine, 3000), Backend::kCpu);
  EXPECT_EQ(holds(engine, 3000), kGpu);
  EXPECT_EQ(engine.select_backend(std::uint64_t{1} << 60, Memory::kHost)->id(), Backend::kCpu);
}

TEST_F(Auto, WithoutAGpuItAsksOnceAndUsesTheCpu) {
  AutoEngine engine = make(0, false);
  EXPECT_EQ(holds(engine, 3000), Backend::kCpu);
  EXPECT_EQ(transforms(engine, 3000, Memory::kPinned), Backend::kCpu);
  EXPECT_EQ(starts, 1);
  EXPECT_TRUE(
      throws_error(Cause::kUnavailable, "no usable GPU", [&] { transforms(engine, 1, Memory::kDevice); }));
}

}  // namespace
}  // namespace vexform::testing
