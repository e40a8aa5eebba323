#include "vexform/kernels/engine/auto_engine.h"

#include <unistd.h>

#include "vexform/core/error.h"

namespace vexform {
namespace {

// For a buffer and one result. The pool keeps what this takes, so the upload then costs no more.
bool has_capacity(ComputeBackend& backend, std::uint64_t bytes) {
  try {
    const std::array allocations = {backend.allocate_bytes(bytes), backend.allocate_bytes(bytes)};
    return true;
  } catch (const Error& error) {
    if (error.cause() != Cause::kExhausted) throw;
    return false;
  }
}

}  // namespace

// Its first host chunk decides for all of them, so that one backend computes a stream.
class AutoEngine::AutoJob final : public Job {
 public:
  AutoJob(AutoEngine& engine, const Transform& transform, const Layout& layout, const Options& options,
          ExecutionContext context)
      : Job(transform, layout, options), engine_(engine), context_(std::move(context)) {}

 private:
  Job& select_job(const Chunk& chunk) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Job>& job = chunk.memory == Memory::kDevice ? on_device_ : on_host_;
    if (!job) {
      job = engine_.select_engine(chunk.count * layout().input_bytes(), chunk.memory)
                .open(transform(), layout(), options().with_precision_loss_allowed(), context_);
    }
    return *job;
  }

  PendingResult start(const Chunk& chunk) override {
    Job& job = select_job(chunk);
    return [this, &job, ticket = job.submit(chunk)] {
      const Report report = job.wait(ticket);
      engine_.add_cpu_time(report.seconds.compute);
      return report;
    };
  }

  Report close() override {
    const std::unique_ptr<Job>& job = on_device_ ? on_device_ : on_host_;
    return {.backend = job ? job->finish().backend : Backend::kCpu};
  }

  void interrupt() override {
    const std::scoped_lock lock(mutex_);
    for (Job* job : {on_host_.get(), on_device_.get()}) {
      if (job != nullptr) job->cancel();
    }
  }

  AutoEngine& engine_;
  ExecutionContext context_;
  std::mutex mutex_;
  std::unique_ptr<Job> on_host_;
  std::unique_ptr<Job> on_device_;
};

LocalEngine& AutoEngine::get_gpu_engine() {
  const std::scoped_lock lock(mutex_);
  if (!gpu_) {
    gpu_ = make_gpu_();
    gpu_process_id_ = getpid();
  }
  return *gpu_;
}

const CostModel* AutoEngine::get_cost_model() {
  if (!gpu_enabled_) return nullptr;
  if (const int process = gpu_process_id_; process != 0 && process != getpid())
    return nullptr;  // CUDA does not survive a fork.
  const std::scoped_lock lock(cost_mutex_);
  try {
    if (!std::exchange(measured_, true)) costs_ = policy_.measure(cpu_, get_gpu_engine());
  } catch (const Error& error) {
    // A GPU that is only too full to be timed is tried again, after the same wait.
    measured_ = gpu_enabled_ = error.cause() != Cause::kExhausted;
    cpu_seconds_ = 0;
  }
  return costs_ ? &*costs_ : nullptr;
}

void AutoEngine::add_cpu_time(double seconds) {
  if (!gpu_enabled_ && cpu_seconds_.fetch_add(seconds) + seconds >= policy_.gpu_startup_threshold_seconds)
    gpu_enabled_ = true;
}

LocalEngine& AutoEngine::select_engine(std::uint64_t bytes, Memory memory) {
  if (memory == Memory::kDevice) return get_gpu_engine();
  const CostModel* model = get_cost_model();
  if (model == nullptr) return cpu_;
  const LinearCost& gpu_cost = memory == Memory::kPinned ? model->gpu_from_pinned : model->gpu_from_host;
  return gpu_cost.predict_seconds(bytes) < model->cpu.predict_seconds(bytes) ? get_gpu_engine() : cpu_;
}

std::shared_ptr<ComputeBackend> AutoEngine::select_backend(std::uint64_t bytes, Memory memory) {
  if (memory == Memory::kDevice) return get_gpu_engine().select_backend(bytes, memory);
  if (bytes >= policy_.gpu_startup_upload_bytes) gpu_enabled_ = true;
  const CostModel* model = get_cost_model();
  if (model != nullptr && model->gpu_resident.predict_seconds(bytes) < model->cpu.predict_seconds(bytes)) {
    std::shared_ptr<ComputeBackend> backend = get_gpu_engine().select_backend(bytes, memory);
    if (has_capacity(*backend, bytes)) return backend;
  }
  return cpu_.select_backend(bytes, memory);
}

std::shared_ptr<void> AutoEngine::pin(std::span<std::byte> pages) {
  return select_engine(pages.size(), Memory::kPinned).pin(pages);
}

std::shared_ptr<ComputeBackend> AutoEngine::select_backend_to_borrow(std::uint64_t bytes, Memory memory) {
  return select_engine(bytes, memory).select_backend(bytes, memory);
}

std::unique_ptr<Job> AutoEngine::open_job(const Transform& transform, const Layout& layout,
                                          const Options& options, const ExecutionContext& context) {
  return std::make_unique<AutoJob>(*this, transform, layout, options, context);
}

Report AutoEngine::transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                   const Options& options, const ExecutionContext& context) {
  const Report report = delegate_transform(select_engine(chunk.count * layout.input_bytes(), chunk.memory),
                                           transform, layout, chunk, options, context);
  add_cpu_time(report.seconds.compute);
  return report;
}

Measurement AutoEngine::measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                      Centroid centroid, const ExecutionContext& context) {
  const Stopwatch stopwatch;
  const Measurement measurement = select_engine(chunk.count * layout.input_bytes(), chunk.memory)
                                      .measure(transform, layout, chunk, centroid, context);
  add_cpu_time(stopwatch.seconds());
  return measurement;
}

}  // namespace vexform
