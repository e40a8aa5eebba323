#pragma once

#include <grpcpp/support/slice.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "vexform/core/engine.h"

namespace vexform::server {

/// Buffers of wire::kPieceBytes from an engine, kept for reuse: a call allocates and pins nothing.
class BufferPool {
 public:
  struct GiveBack {
    BufferPool* pool;
    void operator()(Buffer* buffer) const;
  };
  using Lease = std::unique_ptr<Buffer, GiveBack>;

  explicit BufferPool(Engine& engine) : engine_(engine) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  /// Waits for every lease, since gRPC's own threads can let go of one just after its server has shut down.
  ~BufferPool();

  Lease take();

  /// Hands the first `size` bytes to gRPC, which gives the buffer back once they are sent.
  static grpc::Slice into_slice(Lease lease, std::size_t size);

 private:
  Engine& engine_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t leased_ = 0;
  std::vector<std::unique_ptr<Buffer>> idle_;
};

}  // namespace vexform::server
