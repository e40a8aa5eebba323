#include <hwy/targets.h>
#include <tbb/task_arena.h>

#include "conformance.h"
#include "vexform/core/non_temporal_copy.h"
#include "vexform/kernels/backends.h"
#include "vexform/kernels/cpu/cpu_engine.h"
#include "vexform/kernels/cpu/simd.h"
#include "vexform/kernels/cpu/tuning.h"
#include "vexform/kernels/reference/reference_engine.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform::testing {
namespace {

// While this lives, Highway takes the processor to have only one target.
std::shared_ptr<Engine> make_engine_for_target(std::int64_t target) {
  hwy::SetSupportedTargetsForTest(target);
  return {new CpuEngine(), [](const Engine* engine) {
            delete engine;
            hwy::SetSupportedTargetsForTest(0);
          }};
}

std::vector<EngineUnderTest> list_local_engines() {
  constexpr std::uint64_t kFirstSplit = 2 * (cpu::kTaskBytes / 24);
  std::vector<EngineUnderTest> all;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    all.push_back({hwy::TargetName(target),
                   [target] { return make_engine_for_target(target); },
                   {cpu::kMinRecordsToAlign, kFirstSplit}});
  }
  all.push_back({"auto", [] { return make_engine(); }, {kMinNonTemporalBytes / 12}});
  all.push_back({"reference", [] { return std::make_shared<ReferenceEngine>(); }});
  return all;
}

std::shared_ptr<Engine> make_verifying_engine() {
  static CpuEngine checked;
  return std::make_shared<VerifyingEngine>(checked, Coverage::kAll);
}

VEXFORM_INSTANTIATE_SUITE(Host, Conformance, list_local_engines());
VEXFORM_INSTANTIATE_SUITE(Host, StreamOrdered, list_local_engines());
VEXFORM_INSTANTIATE_SUITE(Wrapper, Conformance,
                          (std::vector<EngineUnderTest>{{"verifying", make_verifying_engine}}));

TEST(Cpu, EachTargetIsTheOneThatRuns) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const auto engine = make_engine_for_target(target);
    EXPECT_STREQ(cpu::get_simd_target(), hwy::TargetName(target));
  }
}

TEST(Cpu, StreamingStoresGiveTheSameBytesAtEveryAlignment) {
  TransformStats stats;
  for (const auto& [name, layout] : layouts()) {
    const Transform transform = transforms_for(layout)[0];
    for (std::size_t shift = 0; shift < 64; shift += name == "xyz32" ? 1 : 13) {
      GeneratedBuffers expected(layout,
                                {shift % 2 == 0 ? 600 + shift : shift, Values::kHostile, false, 0, shift});
      GeneratedBuffers actual = expected;
      ReferenceEngine().transform(transform, layout, expected.chunk(), {.allow_precision_loss = true});
      const Chunk chunk = actual.chunk();
      const SegmentSlice slice = {{{0, chunk.count}}};
      cpu::transform_simd({MatrixProvider(transform), layout, chunk}, {&slice, 1},
                          cpu::StoreMode::kNonTemporal, &stats);
      ASSERT_EQ(actual.difference_from(expected), "") << name << ", shift " << shift;
    }
  }
}

TEST(Cpu, AnUnalignedHeadIsTakenSingly) {
  const Layout& layout = layout_named("xyz32");
  const Transform transform = transforms_for(layout)[2];
  for (std::size_t shift = 0; shift < 64; ++shift) {
    GeneratedBuffers expected(layout,
                              {cpu::kMinRecordsToAlign + 3, Values::kHostile, shift % 8 == 0, shift, shift});
    GeneratedBuffers actual = expected;
    EXPECT_EQ(CpuEngine().transform(transform, layout, actual.chunk()).tally,
              ReferenceEngine().transform(transform, layout, expected.chunk()).tally);
    ASSERT_EQ(actual.difference_from(expected), "") << shift;
  }
}

TEST(Cpu, TheNumberOfThreadsChangesNothing) {
  const Layout& layout = layout_named("xyz32");
  const Transform transform = transforms_for(layout)[2];
  GeneratedBuffers buffers(layout, {200'003, Values::kHostile});
  const Measurement expected = ReferenceEngine().measure(transform, layout, buffers.chunk());
  for (const int threads : {1, 2}) {
    tbb::task_arena(threads).execute(
        [&] { EXPECT_EQ(CpuEngine().measure(transform, layout, buffers.chunk()), expected); });
  }
}

}  // namespace
}  // namespace vexform::testing
