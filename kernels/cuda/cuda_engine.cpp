#include "vexform/kernels/cuda/cuda_engine.h"

#include <mutex>

#include "vexform/core/error.h"
#include "vexform/kernels/cuda/cuda_backend.h"
#include "vexform/kernels/cuda/object_pool.h"
#include "vexform/kernels/cuda/pipeline.h"
#include "vexform/kernels/engine/backend_engine.h"

namespace vexform {
namespace cuda {
namespace {

// Runs a device chunk directly on the backend, and streams a host chunk to the same backend through a
// Pipeline.
class CudaEngine final : public BackendEngine {
 public:
  CudaEngine(const CudaTuning& tuning, const Device& device)
      : BackendEngine(make_backend(device, tuning), {tuning.slot_bytes, tuning.slots}),
        tuning_(tuning),
        device_index_(device.index) {}

  Buffer allocate(std::size_t size, const ExecutionContext& /*context*/) override {
    return allocate_pinned(device_index_, size);
  }

  std::shared_ptr<void> pin(std::span<std::byte> pages) override { return pin_pages(device_index_, pages); }

 private:
  class PipelinedJob;

  struct ReturnToPool {
    ObjectPool<Pipeline>* pool;

    void operator()(Pipeline* released) const {
      std::unique_ptr<Pipeline> pipeline(released);
      if (released->reset()) pool->release(std::move(pipeline));
    }
  };
  using PooledPipeline = std::unique_ptr<Pipeline, ReturnToPool>;

  PooledPipeline acquire_pipeline() {
    return {pipelines_.acquire(tuning_, device_index_).release(), {&pipelines_}};
  }

  std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout, const Options& options,
                                const ExecutionContext& context) override;

  Report transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const Options& options, const ExecutionContext& context) override {
    if (chunk.memory == Memory::kDevice)
      return BackendEngine::transform_chunk(transform, layout, chunk, options, context);
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): host memory takes the default, which opens a job
    return Engine::transform_chunk(transform, layout, chunk, options, context);
  }

  Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) override {
    if (chunk.memory == Memory::kDevice)
      return BackendEngine::measure_chunk(transform, layout, chunk, centroid, context);
    Chunk inputs = chunk;
    inputs.outputs = {};
    backend().check_chunk(layout, inputs);
    const RecordPacker packer(layout);
    Measurement total;
    total.backend = Backend::kCuda;
    struct Result {
      BoundsAndCounts totals;
      CoordinateSums sums;
    };
    const bool has_sums = centroid == Centroid::kCompute;
    const SliceOperation operation = {
        .enqueue =
            [&](const Chunk& records, std::byte* result, const ExecutionContext& slot_context) {
              backend().measure(
                  {MatrixProvider(transform), packer.records(), records,
                   reinterpret_cast<BoundsAndCounts*>(result),
                   has_sums ? reinterpret_cast<CoordinateSums*>(result + offsetof(Result, sums)) : nullptr},
                  slot_context);
            },
        .result_bytes = has_sums ? sizeof(Result) : sizeof(BoundsAndCounts),
        .collect =
            [&](const std::byte* result, const Stages& /*seconds*/) {
              total.merge({*reinterpret_cast<const BoundsAndCounts*>(result),
                           has_sums
                               ? *reinterpret_cast<const CoordinateSums*>(result + offsetof(Result, sums))
                               : CoordinateSums{}});
            }};
    const PooledPipeline pipeline = acquire_pipeline();
    pipeline->wait_until_complete(
        pipeline->submit(packer, inputs, operation, [&] { throw_if_cancelled(context.stop_token); }));
    return total;
  }

  CudaTuning tuning_;
  int device_index_;
  ObjectPool<Pipeline> pipelines_;
};

class CudaEngine::PipelinedJob final : public Job {
 public:
  PipelinedJob(CudaEngine& engine, const Transform& transform, const Layout& layout, const Options& options,
               ExecutionContext context)
      : Job(transform, layout, options),
        engine_(engine),
        context_(std::move(context)),
        packer_(layout),
        pipeline_(engine.acquire_pipeline()) {}

 private:
  PendingResult start(const Chunk& chunk) override {
    throw_if_cancelled(context_.stop_token);
    if (chunk.memory == Memory::kDevice)
      return [report = engine_.run_transform({MatrixProvider(transform()), layout(), chunk, options()},
                                             context_)] { return report; };
    engine_.backend().check_chunk(layout(), chunk);
    const auto report = std::make_shared<Report>(Report{.backend = Backend::kCuda});
    const SliceOperation operation = {
        .enqueue =
            [this](const Chunk& records, std::byte* result, const ExecutionContext& slot_context) {
              engine_.backend().transform({MatrixProvider(transform()), packer_.records(), records, options(),
                                           reinterpret_cast<TransformStats*>(result)},
                                          slot_context);
            },
        .result_bytes = sizeof(TransformStats),
        .collect =
            [report](const std::byte* result, const Stages& seconds) {
              report->merge({.tally = *reinterpret_cast<const TransformStats*>(result), .seconds = seconds});
            }};
    const std::scoped_lock lock(mutex_);
    const std::uint64_t sequence_number =
        pipeline_->submit(packer_, chunk, operation, [this] { check_not_cancelled(); });
    return [this, report, sequence_number] {
      wait_until_complete(sequence_number);
      return *report;
    };
  }

  void wait_until_complete(std::uint64_t sequence_number) {
    std::unique_lock lock(mutex_);
    if (cudaEvent_t event = pipeline_->get_completion_event(sequence_number)) {
      lock.unlock();  // Other threads can submit chunks meanwhile.
      const DeviceScope scope(engine_.device_index_);
      check(cudaEventSynchronize(event), "running a kernel or a copy");
      lock.lock();
    }
    pipeline_->wait_until_complete(sequence_number);
  }

  Report close() override { return {.backend = Backend::kCuda}; }

  CudaEngine& engine_;
  ExecutionContext context_;
  RecordPacker packer_;
  std::mutex mutex_;
  PooledPipeline pipeline_;
};

std::unique_ptr<Job> CudaEngine::open_job(const Transform& transform, const Layout& layout,
                                          const Options& options, const ExecutionContext& context) {
  return std::make_unique<PipelinedJob>(*this, transform, layout, options, context);
}

void check_tuning(const CudaTuning& tuning) {
  // A block gets 48 KiB of shared memory without opting in, and needs up to 6 KiB besides its tile.
  constexpr std::size_t kMaxTileBytes = 42 << 10;
  constexpr unsigned kMaxTilesPerBlock = 64;
  if (tuning.tile_bytes > kMaxTileBytes)
    throw_error(Cause::kBadArgument, "CudaTuning::tile_bytes must be at most {}, got {}", kMaxTileBytes,
                tuning.tile_bytes);
  if (tuning.tiles_per_block == 0 || tuning.tiles_per_block > kMaxTilesPerBlock) {
    throw_error(Cause::kBadArgument, "CudaTuning::tiles_per_block must be from 1 to {}, got {}",
                kMaxTilesPerBlock, tuning.tiles_per_block);
  }
  if (tuning.slots == 0) throw_error(Cause::kBadArgument, "CudaTuning::slots must be at least 1, got 0");
}

}  // namespace
}  // namespace cuda

std::unique_ptr<LocalEngine> make_cuda_engine(const CudaTuning& tuning, std::optional<int> device_index) {
  cuda::check_tuning(tuning);
  return with_error_context("the cuda backend is not available", [&] {
    return std::make_unique<cuda::CudaEngine>(tuning, cuda::find_device(device_index));
  });
}

int get_cuda_device_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

void set_default_cuda_device(int device_index) { cuda::set_default_device(device_index); }

bool is_cuda_context_lost() { return cuda::is_context_lost(); }

BackendStatus get_cuda_status() {
  try {
    const cudaDeviceProp properties = cuda::find_device().properties;
    return {Backend::kCuda, true,
            fmt::format("{}, {} multiprocessors, {} GiB", properties.name, properties.multiProcessorCount,
                        properties.totalGlobalMem >> 30)};
  } catch (const Error& error) {
    return {Backend::kCuda, false, error.what()};
  }
}

}  // namespace vexform
