// Linked twice: with the real runtime, where it needs a GPU, and with the emulator.

#include <sys/mman.h>

#include "../assertions.h"
#include "backend_memory.h"
#include "conformance.h"
#include "sample_meshes.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/kernels/cuda/cuda_resources.h"
#include "vexform/kernels/engine/auto_engine.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

// Small enough that a thousand records take several tiles, several blocks and every slot.
constexpr CudaTuning kTiny = {.tile_bytes = 9700, .tiles_per_block = 2, .slot_bytes = 9000, .slots = 3};

// Copies each chunk to the device, at the same misalignment, to test the blocking calls on device memory.
class DeviceChunkEngine final : public LocalEngine {
 public:
  std::shared_ptr<ComputeBackend> select_backend(std::uint64_t size, Memory memory) override {
    return cuda_->select_backend(size, memory);
  }
  [[nodiscard]] ChunkingHint pace() const override { return cuda_->pace(); }

 private:
  Report transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const Options& options, const ExecutionContext& context) override {
    BackendMemory memory(select_backend(0, Memory::kDevice), {.stream = stream_.get()});
    const Report report = cuda_->transform(transform, layout, memory.upload(layout, chunk), options, context);
    memory.download_all();
    return report;
  }

  Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) override {
    BackendMemory memory(select_backend(0, Memory::kDevice), {.stream = stream_.get()});
    Chunk inputs = chunk;
    inputs.outputs = {};
    return cuda_->measure(transform, layout, memory.upload(layout, inputs), centroid, context);
  }

  std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout, const Options& options,
                                const ExecutionContext& context) override {
    return cuda_->open(transform, layout, options, context);
  }

  std::unique_ptr<LocalEngine> cuda_ = make_cuda_engine(kTiny);
  cuda::Stream stream_ = cuda::make_stream(0);
};

std::vector<EngineUnderTest> list_cuda_engines() {
  return {{"tiny", [] { return make_cuda_engine(kTiny); }, {256, 750, 2250}},
          {"tuned", [] { return make_cuda_engine(); }, {2048, CudaTuning().slot_bytes / 12}}};
}

VEXFORM_INSTANTIATE_SUITE(Cuda, Conformance, list_cuda_engines());
VEXFORM_INSTANTIATE_SUITE(Cuda, StreamOrdered, list_cuda_engines());
VEXFORM_INSTANTIATE_SUITE(CudaMemory, Conformance,
                          (std::vector<EngineUnderTest>{{"device",
                                                         [] { return std::make_shared<DeviceChunkEngine>(); },
                                                         {256, 768, 1536}}}));

class Cuda : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!get_cuda_status().available) GTEST_SKIP() << get_cuda_status().detail;
  }
};

TEST_F(Cuda, DeviceMemoryIsBorrowedOrUploadedAfterTheWorkOnItsStream) {
  AutoEngine engine([] { return make_cuda_engine(kTiny); });
  const Mesh mesh = random_mesh(500, 9, 1);
  const cuda::Stream stream = cuda::make_stream(0);
  for (const auto create_buffer : {&Engine::borrow, &Engine::upload}) {
    BackendMemory memory(engine.select_backend(0, Memory::kDevice), {.stream = stream.get()});
    const auto buffer =
        (engine.*create_buffer)(packed_xyz(), memory.upload(packed_xyz(), mesh.chunk()), mesh.triangles, {});
    std::vector<float> points(1500);
    EXPECT_EQ(buffer->transform_to({Transform()}, points).backend, Backend::kCuda);
    EXPECT_EQ(points, mesh.points);
  }
}

TEST_F(Cuda, AGraphReplaysCapturedCallsWithTheCurrentMatrix) {
  const auto engine = make_cuda_engine();
  const auto backend = engine->select_backend(0, Memory::kDevice);
  const cuda::Stream stream = cuda::make_stream(0);
  const ExecutionContext context = {.stream = stream.get()};
  std::vector<float> points(3 * 9000, 1);
  std::vector<std::uint64_t> indices(9000);
  std::vector<float> depth(1);
  Matrix matrix{};
  BoundsAndCounts totals;
  std::uint64_t selected_count = 0;
  BackendMemory memory(backend, context);
  const Chunk chunk = memory.upload(packed_xyz(), {9000, points.data(), points.data()});
  Matrix* device_matrix = memory.upload(&matrix);
  BoundsAndCounts* device_totals = memory.upload(&totals);
  std::uint64_t* device_count = memory.upload(&selected_count);
  std::uint64_t* device_indices = memory.upload(indices).data();
  const Canvas canvas = {.size = {1, 1}, .depth = memory.upload(depth)};

  ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
  engine->enqueue_transform(Chain().translate({1, 1, 1}).compose(), packed_xyz(), chunk);
  engine->enqueue_transform(MatrixArray{device_matrix, 1}, packed_xyz(), chunk);
  engine->enqueue_measure({}, packed_xyz(), chunk, device_totals);
  engine->enqueue_cull({}, {.box = Bounds{{20, 20, 20}, {99, 99, 99}}}, packed_xyz(), chunk,
                       CullOutput::kIndices, device_indices, device_count);
  engine->enqueue_draw(Chain().pinhole(1, 1, -1, -1).compose(), packed_xyz(), chunk, {}, canvas);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);

  for (const auto& [scale, expected] : {std::pair(3.0, 6.0), {5, 35}}) {
    backend->copy_blocking(device_matrix, &Chain().scale(scale).compose().matrix(), sizeof(Matrix), context);
    ASSERT_EQ(cudaGraphLaunch(executable, stream.get()), cudaSuccess);
    memory.download_all();
    EXPECT_EQ(points, std::vector<float>(points.size(), expected));
    EXPECT_EQ(totals.bounds.max[0], expected);
    EXPECT_EQ(selected_count, expected > 20 ? 9000 : 0);
    EXPECT_EQ(depth[0], expected);
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

TEST_F(Cuda, AnAddressInTheWrongMemoryOrAFailedAllocationFailsOnlyThatCall) {
  const auto engine = make_cuda_engine();
  Mesh mesh = random_mesh(100, 0, 1);
  const auto buffer = mesh.upload_to(*engine);
  const Buffer device = cuda::allocate_device(0, 1200);
  const Chunk host_as_device(100, mesh.points.data(), mesh.points.data(), Memory::kDevice);
  const Chunk device_chunk(100, device.data(), device.data(), Memory::kDevice);
  TransformStats host_stats;
  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { engine->transform({}, packed_xyz(), host_as_device); },
           [&] { engine->measure({}, packed_xyz(), host_as_device); },
           [&] { engine->open({}, packed_xyz())->submit(host_as_device); },
           [&] { engine->upload(packed_xyz(), host_as_device); },
           [&] { engine->borrow(packed_xyz(), host_as_device); },
           [&] { engine->enqueue_transform(Transform(), packed_xyz(), host_as_device); },
           [&] {
             engine->enqueue_transform(Transform(), packed_xyz(), device_chunk, {.stats = &host_stats});
           }}) {
    EXPECT_TRUE(throws_error(Cause::kBadArgument, "is a host address", call));
  }
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "pass Memory::kDevice", [&] {
    engine->transform({}, packed_xyz(), {100, device.data(), device.data()});
  }));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "needs a chunk in device memory", [&] {
    engine->enqueue_transform(Transform(), packed_xyz(), {100, mesh.points.data(), mesh.points.data()});
  }));
  EXPECT_TRUE(throws_error(Cause::kExhausted, "out of memory", [&] {
    engine->select_backend(0, Memory::kDevice)->allocate_bytes(std::size_t{1} << 42);
  }));
  std::vector<float> points(300);
  buffer->transform_to({Transform()}, points);
  EXPECT_EQ(points, mesh.points);
}

// The GPU assigns most points to pixels in float32, and must defer to float64 wherever that could differ.
TEST_F(Cuda, PointsNearPixelEdgesLandOnTheReferencesPixels) {
  std::mt19937 random(1);
  std::vector<Vec3> points;
  for (int i = 0; i < 20'000; ++i) {
    const double depth = std::uniform_real_distribution(0.5, 900.0)(random);
    const double distance = std::ldexp(i % 2 == 0 ? 1 : -1, -static_cast<int>(random() % 50));
    const double column = static_cast<double>(random() % 8002) - 1.5 + distance;
    points.push_back({(column - 4000) / 1234.5 * depth,
                      (static_cast<double>(random() % 8) - 0.5 - distance) * depth, depth});
  }
  const auto draw = [&](Engine&& engine) {
    return Images(*engine.upload(layout_named("xyz64"), {points.size(), points.data()}),
                  {Chain().pinhole(1234.5, 1, 4000, 0)}, {8000, 7});
  };
  const Images expected = draw(ReferenceEngine());
  EXPECT_GT(std::ranges::count_if(expected.index, [](std::int32_t index) { return index >= 0; }), 10'000);
  EXPECT_EQ(draw(std::move(*make_cuda_engine())), expected);
}

TEST_F(Cuda, SharedMemoryCanBePinnedAndPinnedAgain) {
  constexpr std::size_t kSize = 12 << 10;
  void* start = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const auto engine = make_cuda_engine();
  for (int round = 0; round < 2; ++round) {
    const auto pin = engine->pin({static_cast<std::byte*>(start), kSize});
    ASSERT_NE(pin, nullptr);
    engine->transform(Chain().translate({1, 1, 1}).compose(), layout_named("xyz32"),
                      {kSize / 12, start, start, Memory::kPinned});
  }
  EXPECT_EQ(std::count(static_cast<float*>(start), static_cast<float*>(start) + (kSize / 4), 2), kSize / 4);
  munmap(start, kSize);
}

TEST_F(Cuda, ItsCostsCanBeMeasured) {
  CpuEngine cpu;
  const CostModel costs = measure_costs(cpu, *make_cuda_engine(kTiny), 1000);
  for (const LinearCost& cost : {costs.cpu, costs.gpu_from_host, costs.gpu_from_pinned, costs.gpu_resident})
    EXPECT_TRUE(std::isnormal(cost.predict_seconds(1000)));
}

TEST(NoGpu, WithoutAGpuItIsAnErrorAndNotAFallback) {
  if (get_cuda_status().available) GTEST_SKIP() << "there is a GPU";
  EXPECT_TRUE(throws_error(Cause::kUnavailable, "the cuda backend is not available: no usable GPU",
                           [] { make_cuda_engine(); }));
}

}  // namespace
}  // namespace vexform::testing
