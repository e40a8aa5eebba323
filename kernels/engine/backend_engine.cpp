#include "vexform/kernels/engine/backend_engine.h"

#include "vexform/core/error.h"

namespace vexform {

class BackendEngine::BlockingJob final : public Job {
 public:
  BlockingJob(const BackendEngine& engine, const Transform& transform, const Layout& layout,
              const Options& options, ExecutionContext context)
      : Job(transform, layout, options), engine_(engine), context_(std::move(context)) {}

 private:
  PendingResult start(const Chunk& chunk) override {
    throw_if_cancelled(context_.stop_token);
    const Report report = engine_.run_transform({.matrices = MatrixProvider(transform()),
                                                 .layout = layout(),
                                                 .chunk = chunk,
                                                 .options = options(),
                                                 .concurrency = CallerConcurrency::kParallel},
                                                context_);
    return [report] { return report; };
  }

  Report close() override { return {.backend = engine_.backend_->id()}; }

  const BackendEngine& engine_;
  ExecutionContext context_;
};

std::unique_ptr<Job> BackendEngine::open_job(const Transform& transform, const Layout& layout,
                                             const Options& options, const ExecutionContext& context) {
  return std::make_unique<BlockingJob>(*this, transform, layout, options, context);
}

Report BackendEngine::transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                      const Options& options, const ExecutionContext& context) {
  return run_transform({MatrixProvider(transform), layout, chunk, options}, context);
}

Measurement BackendEngine::measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                         Centroid centroid, const ExecutionContext& context) {
  backend_->check_chunk(layout, chunk);
  const ExecutionContext stream_context = chunk.apply_default_stream(context);
  Measurement measurement;
  measurement.backend = backend_->id();
  backend_->run_blocking(stream_context, [&] {
    backend_->measure({MatrixProvider(transform), layout, chunk, &measurement,
                       centroid == Centroid::kCompute ? &measurement.sums : nullptr},
                      stream_context);
  });
  return measurement;
}

Report BackendEngine::run_transform(TransformOperation operation, const ExecutionContext& context) const {
  backend_->check_chunk(operation.layout, operation.chunk);
  const ExecutionContext stream_context = operation.chunk.apply_default_stream(context);
  const Stopwatch stopwatch;
  Report report{.backend = backend_->id()};
  operation.stats = &report.tally;
  backend_->run_blocking(stream_context, [&] { backend_->transform(operation, stream_context); });
  report.seconds.compute = stopwatch.seconds();
  return report;
}

}  // namespace vexform
