#pragma once

#include <atomic>
#include <mutex>

#include "vexform/kernels/cpu/cpu_engine.h"
#include "vexform/kernels/engine/cost_model.h"

namespace vexform {

struct AutoPolicy {
  /// Starting a GPU and timing it takes up to a second. So host data goes to the CPU, and the GPU is
  /// left alone, until the CPU has computed for as long as that: a short run never pays for it.
  double gpu_startup_threshold_seconds = 1;

  /// A buffer is uploaded to be used many times, so one this large starts the GPU at once.
  std::uint64_t gpu_startup_upload_bytes = 1 << 20;

  /// On 96 MB each way, which is beyond the caches of both.
  std::function<CostModel(LocalEngine& cpu, LocalEngine& gpu)> measure =
      [](LocalEngine& cpu, LocalEngine& gpu) { return measure_costs(cpu, gpu, 8'000'000); };
};

/// Sends data that is on the GPU to the GPU, and the rest to whichever is faster for its size, by costs
/// that it measures on this machine. A buffer that the GPU has no room for stays on the host.
/// With no usable GPU, it is the cpu engine.
class AutoEngine final : public LocalEngine {
 public:
  using MakeGpu = std::function<std::unique_ptr<LocalEngine>()>;

  explicit AutoEngine(MakeGpu make_gpu, AutoPolicy policy = {})
      : make_gpu_(std::move(make_gpu)), policy_(std::move(policy)) {}

  [[nodiscard]] ChunkingHint pace() const override { return cpu_.pace(); }
  std::shared_ptr<ComputeBackend> select_backend(std::uint64_t bytes, Memory memory) override;
  std::shared_ptr<void> pin(std::span<std::byte> pages) override;

 private:
  class AutoJob;

  std::shared_ptr<ComputeBackend> select_backend_to_borrow(std::uint64_t bytes, Memory memory) override;
  std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout, const Options& options,
                                const ExecutionContext& context) override;
  Report transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const Options& options, const ExecutionContext& context) override;
  Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) override;

  /// Throws Cause::kUnavailable if there is none.
  LocalEngine& get_gpu_engine();

  /// Null if there is no GPU to choose.
  const CostModel* get_cost_model();

  LocalEngine& select_engine(std::uint64_t bytes, Memory memory);
  void add_cpu_time(double seconds);

  MakeGpu make_gpu_;
  AutoPolicy policy_;
  CpuEngine cpu_;
  std::mutex mutex_;
  std::unique_ptr<LocalEngine> gpu_;
  std::atomic<int> gpu_process_id_ = 0;
  std::atomic<double> cpu_seconds_ = 0;
  std::atomic<bool> gpu_enabled_ = false;
  std::mutex cost_mutex_;
  bool measured_ = false;
  std::optional<CostModel> costs_;
};

}  // namespace vexform
