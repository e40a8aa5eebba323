#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>

namespace vexform {

/// Supplies temporary device memory in stream order. `stream` is a cudaStream_t.
class ScratchAllocator {
 public:
  ScratchAllocator() = default;
  ScratchAllocator(const ScratchAllocator&) = delete;
  ScratchAllocator& operator=(const ScratchAllocator&) = delete;
  virtual ~ScratchAllocator() = default;

  /// Returns `size` bytes, aligned to 256, for work that is enqueued on `stream` after this call.
  virtual void* allocate(std::size_t size, void* stream) = 0;

  /// Releases the memory after the work that is already enqueued on `stream`, which may still be running.
  virtual void deallocate(void* address, std::size_t size, void* stream) noexcept = 0;
};

/// The stream, the temporary memory and the cancellation of one call.
struct ExecutionContext {
  /// The cudaStream_t on which the call's GPU work is enqueued. The default is Chunk::stream for a chunk in
  /// device memory, and otherwise a stream that belongs to the engine or to the calling thread.
  std::optional<void*> stream;

  /// The source of temporary device memory. The default is the engine's stream-ordered memory pool.
  ScratchAllocator* allocator = nullptr;

  /// A stop request ends the call with Cause::kCancelled. A transform that has started in this process runs
  /// to the end of its chunk, so that data in place is not left partly transformed.
  std::stop_token stop_token;
};

}  // namespace vexform
