#include "vexform/server/buffer_pool.h"

#include "vexform/proto/envelope.h"

namespace vexform::server {

void BufferPool::GiveBack::operator()(Buffer* buffer) const {
  constexpr std::size_t kMostIdle = 32;
  std::unique_ptr<Buffer> owned(buffer);
  std::unique_lock lock(pool->mutex_);
  if (pool->idle_.size() < kMostIdle) {
    pool->idle_.push_back(std::move(owned));
  } else {
    lock.unlock();  // Freeing pinned memory waits for the GPU.
    owned.reset();
    lock.lock();
  }
  if (--pool->leased_ == 0) pool->returned_.notify_all();
}

BufferPool::~BufferPool() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return leased_ == 0; });
}

BufferPool::Lease BufferPool::take() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    auto made = std::make_unique<Buffer>(engine_.allocate(wire::kPieceBytes));
    lock.lock();
    idle_.push_back(std::move(made));
  }
  ++leased_;
  // The newest, since it is the likeliest to be in a cache.
  Lease lease(idle_.back().release(), {this});
  idle_.pop_back();
  return lease;
}

grpc::Slice BufferPool::into_slice(Lease lease, std::size_t size) {
  const std::span bytes(lease->data(), size);
  return wire::slice_of(bytes, std::move(lease));
}

}  // namespace vexform::server
