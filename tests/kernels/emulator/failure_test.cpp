#include "../../assertions.h"
#include "../generated_buffers.h"
#include "../sample_meshes.h"
#include "emulator.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/kernels/cuda/device.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

TEST(CudaFailure, EveryCallIsCheckedAndFailsItsRequestAlone) {
  const Layout& layout = layout_named("xyz32");
  const Transform transform = transforms_for(layout)[2];
  const GeneratedBuffers original(layout, {250});
  GeneratedBuffers expected = original;
  ReferenceEngine().transform(transform, layout, expected.chunk());
  const std::size_t resources = emulator::count_live_resources();

  std::int64_t calls = 0;
  bool ran_out_of_memory = false;
  for (bool reached = true; reached; ++calls) {
    const auto engine = make_cuda_engine({.slot_bytes = 1200, .slots = 2});
    GeneratedBuffers first = original;
    bool thrown = false;
    emulator::fail_after(calls);
    try {
      engine->transform(transform, layout, first.chunk());
      engine->measure(transform, layout, first.chunk());
    } catch (const Error& error) {
      thrown = true;
      ran_out_of_memory |= error.cause() == Cause::kExhausted;
    }
    reached = !emulator::is_failure_pending();
    emulator::fail_after(-1);
    ASSERT_EQ(thrown, reached) << "call " << calls;

    GeneratedBuffers second = original;
    engine->transform(transform, layout, second.chunk());
    ASSERT_EQ(second.difference_from(expected), "") << "after a failure of call " << calls;
  }
  EXPECT_GT(calls, 100);
  EXPECT_TRUE(ran_out_of_memory);
  EXPECT_EQ(emulator::count_live_resources(), resources);
}

TEST(CudaFailure, OnlyAnErrorThatLastsLosesTheContext) {
  for (const cudaError_t passing : {cudaErrorMemoryAllocation, cudaErrorInvalidValue})
    EXPECT_THROW(cuda::check(passing, "testing"), Error);
  EXPECT_FALSE(is_cuda_context_lost());
  EXPECT_THROW(cuda::check(cudaErrorIllegalAddress, "testing"), Error);
  EXPECT_TRUE(is_cuda_context_lost());
}

TEST(CudaFailure, AGpuThatIsNotThereCannotBeChosen) {
  EXPECT_TRUE(
      throws_error(Cause::kUnavailable, "no GPU 2: they are 0 to 1", [] { set_default_cuda_device(2); }));
  EXPECT_TRUE(get_cuda_status().available);
}

// Returns the last image, which depends on every step before it.
Images use_every_operation(Engine& engine, Resident& buffer) {
  const auto scene = buffer.transform({Chain().center(Middle::kCentroid), Chain().mirror(Axis::kX)}).buffer;
  std::vector<float> points(3 * scene->info().vertices);
  scene->transform_to({Transform()}, points);
  const auto kept =
      Mesh{points}.upload_to(engine)->cull(Transform(), {.box = Bounds{{0, -1, -1}, {1, 1, 1}}});
  scene->transform_in_place({kept->measure({Chain().fit_cube(1)})[0].transform});
  return {*scene, {Chain().ortho({-1, 1, -1, 1, -1, 1})}, {16, 16}};
}

TEST(CudaFailure, ResidentBuffersSurviveTheFailureOfEveryCall) {
  const Mesh mesh = random_mesh(50, 5, 1);
  ReferenceEngine reference;
  const Images expected = use_every_operation(reference, *mesh.upload_to(reference));
  const std::size_t resources = emulator::count_live_resources();

  std::int64_t calls = 0;
  for (bool reached = true; reached; ++calls) {
    const auto engine = make_cuda_engine();
    const auto store = std::make_shared<Store>();
    engine->keep_in(store);
    const auto buffer = mesh.upload_to(*engine);
    bool thrown = false;
    emulator::fail_after(calls);
    try {
      use_every_operation(*engine, *buffer);
    } catch (const Error&) {
      thrown = true;
    }
    reached = !emulator::is_failure_pending();
    emulator::fail_after(-1);
    ASSERT_EQ(thrown, reached) << "call " << calls;
    ASSERT_EQ(store->bytes_in_use(), buffer->info().bytes()) << "call " << calls;
    ASSERT_EQ(use_every_operation(*engine, *buffer), expected) << "after a failure of call " << calls;
  }
  EXPECT_GT(calls, 50);
  EXPECT_EQ(emulator::count_live_resources(), resources);
}

}  // namespace
}  // namespace vexform::testing
