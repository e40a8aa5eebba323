// What only the fake runtime can observe: waits, allocations and the contexts that are used.

#include <thread>

#include "../../assertions.h"
#include "../backend_memory.h"
#include "../sample_meshes.h"
#include "emulator.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/kernels/cuda/cuda_resources.h"

namespace vexform::testing {
namespace {

// Serves allocations from one block of device memory, and releases nothing.
class BumpAllocator final : public ScratchAllocator {
 public:
  void* allocate(std::size_t size, void* /*stream*/) override {
    ++live_count;
    return block_.data() + std::exchange(used_bytes, used_bytes + ((size + 255) / 256 * 256));
  }

  void deallocate(void* /*address*/, std::size_t /*size*/, void* /*stream*/) noexcept override {
    --live_count;
  }

  std::size_t used_bytes = 0;
  int live_count = 0;

 private:
  Buffer block_ = cuda::allocate_device(0, 1 << 20);
};

// The arguments of every stream-ordered call, on the device of an engine.
class DeviceWorkload {
 public:
  DeviceWorkload(LocalEngine& engine, ExecutionContext context)
      : engine_(engine),
        context_(std::move(context)),
        memory_(engine.select_backend(0, Memory::kDevice), context_) {}

  void enqueue_transforms_and_measurement() {
    engine_.enqueue_transform(transform_, packed_xyz(), chunk_, {}, context_);
    engine_.enqueue_transform(transform_, packed_xyz(), chunk_, {.stats = device_stats_}, context_);
    engine_.enqueue_transform(MatrixArray{device_matrix_, 1}, packed_xyz(), chunk_, {.stats = device_stats_},
                              context_);
    engine_.enqueue_measure(transform_, packed_xyz(), chunk_, device_measurement_, &device_measurement_->sums,
                            context_);
  }

  void enqueue_cull_and_draw() {
    engine_.enqueue_cull(transform_, {}, packed_xyz(), chunk_, CullOutput::kIndices, device_indices_ + 1,
                         device_indices_, context_);
    engine_.enqueue_draw(camera_, packed_xyz(), chunk_, {}, canvas_, context_);
    engine_.enqueue_draw(camera_, packed_xyz(), chunk_, device_triangles_, canvas_, context_);
  }

  // Returns the record count that each of the three kinds of result reports.
  std::array<std::uint64_t, 3> download_counts() {
    memory_.download_all();
    return {stats_.records, measurement_.points, indices_[0]};
  }

 private:
  LocalEngine& engine_;
  ExecutionContext context_;
  Transform transform_ = Chain().scale(0.5).compose();
  Transform camera_ = Chain().translate({0, 0, 3}).pinhole(9, 9, 4, 4).compose();
  Matrix matrix_ = transform_.matrix();
  Mesh mesh_ = random_mesh(9000, 4, 1);
  TransformStats stats_;
  Measurement measurement_;
  std::vector<std::uint64_t> indices_ = std::vector<std::uint64_t>(9001);
  std::vector<float> depth_ = std::vector<float>(64);

  BackendMemory memory_;
  Chunk chunk_ = memory_.upload(packed_xyz(), {9000, mesh_.points.data(), mesh_.points.data()});
  Matrix* device_matrix_ = memory_.upload(&matrix_);
  TransformStats* device_stats_ = memory_.upload(&stats_);
  Measurement* device_measurement_ = memory_.upload(&measurement_);
  std::uint64_t* device_indices_ = memory_.upload(indices_).data();
  std::span<Triangle> device_triangles_ = memory_.upload(mesh_.triangles);
  Canvas canvas_ = {.size = {8, 8}, .depth = memory_.upload(depth_)};
};

constexpr std::array<std::uint64_t, 3> kExpectedCounts = {9000, 9000, 9000};

TEST(CudaStreamOrder, NoCallWaitsOrAllocatesWithTheCallersAllocator) {
  const auto engine = make_cuda_engine();
  const cuda::Stream stream = cuda::make_stream(0);
  BumpAllocator allocator;
  DeviceWorkload workload(*engine, {.stream = stream.get(), .allocator = &allocator});
  const emulator::CallCounts before = emulator::get_call_counts();
  workload.enqueue_transforms_and_measurement();
  EXPECT_EQ(allocator.used_bytes, 0);
  workload.enqueue_cull_and_draw();
  EXPECT_GT(allocator.used_bytes, 0);
  EXPECT_EQ(allocator.live_count, 0);
  EXPECT_EQ(emulator::get_call_counts(), before);
  EXPECT_EQ(workload.download_counts(), kExpectedCounts);
  EXPECT_GT(emulator::get_call_counts().waits, before.waits);
}

TEST(CudaStreamOrder, TheDefaultAllocatorDoesNotWait) {
  const auto engine = make_cuda_engine();
  DeviceWorkload workload(*engine, {.stream = cudaStreamPerThread});
  const emulator::CallCounts before = emulator::get_call_counts();
  workload.enqueue_cull_and_draw();
  EXPECT_EQ(emulator::get_call_counts().waits, before.waits);
  EXPECT_GT(emulator::get_call_counts().allocations, before.allocations);
}

TEST(CudaDevices, AnEngineUsesOnlyTheContextOfItsOwnGpu) {
  emulator::take_used_contexts();
  std::jthread([] {
    const auto engine = make_cuda_engine({.slot_bytes = 1200}, 1);
    Mesh mesh = random_mesh(500, 4, 1);
    const Buffer pinned = engine->allocate(6000);
    engine->transform({}, packed_xyz(), {500, mesh.points.data(), pinned.data()});
    auto buffer = mesh.upload_to(*engine);
    buffer->transform({Chain().center(Middle::kCentroid), Chain().mirror(Axis::kX)});
    buffer->indices_in(Transform(), {});
    const Images images(*buffer, {Chain().ortho({-1, 1, -1, 1, -1, 1})}, {8, 8});
    std::jthread([&] { buffer.reset(); }).join();

    DeviceWorkload workload(*engine, {.stream = cudaStreamPerThread});
    workload.enqueue_transforms_and_measurement();
    workload.enqueue_cull_and_draw();
    EXPECT_EQ(workload.download_counts(), kExpectedCounts);
  }).join();
  EXPECT_EQ(emulator::take_used_contexts(), std::set{1});
}

TEST(CudaDevices, ArraysOnTwoGpusFailOnlyThatCall) {
  const auto engine = make_cuda_engine({}, 0);
  const Buffer input = cuda::allocate_device(0, 12);
  const Buffer output = cuda::allocate_device(1, 12);
  const Chunk chunk(1, input.data(), output.data(), Memory::kDevice);
  const std::string_view message = "is on GPU 1, but the engine is on GPU 0";
  EXPECT_TRUE(
      throws_error(Cause::kBadArgument, message, [&] { engine->transform({}, packed_xyz(), chunk); }));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, message,
                           [&] { engine->enqueue_transform(Transform(), packed_xyz(), chunk); }));
  EXPECT_EQ(random_mesh(5, 0, 1).upload_to(*engine)->measure({Transform()})[0].points, 5);
}

}  // namespace
}  // namespace vexform::testing
