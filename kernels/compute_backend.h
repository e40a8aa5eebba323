#pragma once

#include <memory>
#include <string_view>

#include "vexform/core/execution_context.h"
#include "vexform/kernels/common/winding.h"
#include "vexform/kernels/operations.h"

namespace vexform {

/// Memory of a ComputeBackend.
using SharedAllocation = std::shared_ptr<std::byte>;

/// The memory and the kernels of one backend. Every engine in this process computes through this interface,
/// for streamed and resident data alike. Any number of threads may share one.
///
/// A function that takes an ExecutionContext enqueues its work on that context's stream, and may return
/// before the work has run. The records and the results must then stay valid until `synchronize`; the other
/// arguments need not. It waits only if it has to write pageable host memory. A host backend always runs the
/// work at once.
class ComputeBackend {
 public:
  ComputeBackend(Backend id, Memory memory) : id_(id), memory_(memory) {}
  ComputeBackend(const ComputeBackend&) = delete;
  ComputeBackend& operator=(const ComputeBackend&) = delete;
  virtual ~ComputeBackend() = default;

  [[nodiscard]] Backend id() const { return id_; }
  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] bool is_host() const { return memory_ != Memory::kDevice; }

  /// Returns uninitialized memory, aligned to 64 and valid on any stream. No enqueued work may still use it
  /// when it is released.
  virtual SharedAllocation allocate_bytes(std::size_t size) = 0;

  /// Returns uninitialized memory for work on the stream of `context`. It may be released as soon as that
  /// work is enqueued.
  virtual SharedAllocation allocate_scratch(std::size_t size, const ExecutionContext& context) = 0;

  /// Throws Cause::kBadArgument, naming `argument`, unless this backend can use `address` as `memory`.
  virtual void check_address(const void* address, Memory memory, std::string_view argument) const = 0;

  /// Calls `check_address` for each array of `chunk`.
  void check_chunk(const Layout& layout, const Chunk& chunk) const;

  /// Waits for the work on the stream of `context`, and throws if any of it failed.
  virtual void synchronize(const ExecutionContext& context) = 0;

  /// Calls `enqueue()` and waits for the stream. It also waits if `enqueue` throws, so the work never
  /// outlives memory that the caller declared before this call.
  template <class Enqueue>
  void run_blocking(const ExecutionContext& context, const Enqueue& enqueue) {
    try {
      enqueue();
      synchronize(context);
    } catch (...) {
      synchronize_after_error(context);
      throw;
    }
  }

  /// `destination` and `source` may each be in host memory or in this backend's.
  virtual void copy(void* destination, const void* source, std::size_t size,
                    const ExecutionContext& context) = 0;

  /// Calls `copy` and waits for it.
  void copy_blocking(void* destination, const void* source, std::size_t size,
                     const ExecutionContext& context = {}) {
    if (size > 0) run_blocking(context, [&] { copy(destination, source, size, context); });
  }

  virtual void transform(const TransformOperation& operation, const ExecutionContext& context) = 0;
  virtual void measure(const MeasureOperation& operation, const ExecutionContext& context) = 0;
  virtual void cull(const CullOperation& operation, const ExecutionContext& context) = 0;
  virtual void draw(const DrawOperation& operation, const ExecutionContext& context) = 0;

  /// Writes `output_count` triangles. `remap.mirrored` is in host memory.
  virtual void remap_triangles(const RemapTriangles& remap, std::uint64_t output_count,
                               const ExecutionContext& context) = 0;

 private:
  void synchronize_after_error(const ExecutionContext& context) noexcept;

  Backend id_;
  Memory memory_;
};

}  // namespace vexform
