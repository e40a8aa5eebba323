#pragma once

#include <atomic>
#include <functional>

#include "vexform/kernels/engine/backend_engine.h"
#include "vexform/kernels/reference/reference_backend.h"

namespace vexform::testing {

/// Computes as the reference does, and then flips the lowest bit of one byte of each chunk's output.
/// Its measurements count one point too many.
class FaultyEngine final : public BackendEngine {
 public:
  explicit FaultyEngine(std::size_t byte_index)
      : BackendEngine(std::make_shared<FaultyBackend>(byte_index), {kHostChunkBytes, 1}) {}

 private:
  class FaultyBackend final : public ReferenceBackend {
   public:
    explicit FaultyBackend(std::size_t byte_index) : byte_index_(byte_index) {}

    void transform(const TransformOperation& operation, const ExecutionContext& context) override {
      ReferenceBackend::transform(operation, context);
      if (byte_index_ < operation.layout.output_span(0, operation.chunk.count))
        operation.chunk.outputs[0][byte_index_] ^= std::byte{1};
    }

    void measure(const MeasureOperation& operation, const ExecutionContext& context) override {
      ReferenceBackend::measure(operation, context);
      ++operation.totals->points;
    }

   private:
    std::size_t byte_index_;
  };
};

/// Computes as the reference does, after passing each chunk that it transforms to a callback. It counts the
/// requests to pin memory.
class SpyEngine final : public BackendEngine {
 public:
  using Callback = std::function<void(const Layout&, const Chunk&)>;

  explicit SpyEngine(Callback callback)
      : BackendEngine(std::make_shared<SpyBackend>(std::move(callback)), {kHostChunkBytes, 1}) {}

  std::shared_ptr<void> pin(std::span<std::byte> pages) override {
    ++pin_count;
    return {pages.data(), [](void* /*address*/) { --pin_count; }};
  }

  static inline std::atomic<int> pin_count = 0;

 private:
  class SpyBackend final : public ReferenceBackend {
   public:
    explicit SpyBackend(Callback callback) : callback_(std::move(callback)) {}

    void transform(const TransformOperation& operation, const ExecutionContext& context) override {
      callback_(operation.layout, operation.chunk);
      ReferenceBackend::transform(operation, context);
    }

   private:
    Callback callback_;
  };
};

}  // namespace vexform::testing
