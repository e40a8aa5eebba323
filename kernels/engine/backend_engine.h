#pragma once

#include "vexform/kernels/engine/local_engine.h"

namespace vexform {

/// A chunk of this size stays in one core's L2 cache while it is read, transformed and written.
inline constexpr std::size_t kHostChunkBytes = 256 << 10;

/// An engine that runs every call on one backend, directly on the caller's memory. A job's chunk is complete
/// when `submit` returns, so a job overlaps its stages by being submitted to from several threads.
class BackendEngine : public LocalEngine {
 public:
  BackendEngine(std::shared_ptr<ComputeBackend> backend, ChunkingHint chunking)
      : backend_(std::move(backend)), chunking_(chunking) {}

  [[nodiscard]] ChunkingHint pace() const final { return chunking_; }

  std::shared_ptr<ComputeBackend> select_backend(std::uint64_t /*size*/, Memory /*memory*/) final {
    return backend_;
  }

 protected:
  [[nodiscard]] ComputeBackend& backend() const { return *backend_; }

  std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout, const Options& options,
                                const ExecutionContext& context) override;
  Report transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const Options& options, const ExecutionContext& context) override;
  Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) override;

  /// Runs `operation`, which has one segment and no `stats`, and waits for it.
  Report run_transform(TransformOperation operation, const ExecutionContext& context) const;

 private:
  class BlockingJob;

  std::shared_ptr<ComputeBackend> backend_;
  ChunkingHint chunking_;
};

}  // namespace vexform
