#pragma once

#include <cstddef>
#include <memory>

#include "vexform/core/chunk.h"
#include "vexform/kernels/cuda/device.h"

// Owners of CUDA resources. Each is created and released in the context of its own GPU, on any thread.

namespace vexform::cuda {

/// Calls `release()` in the context of a GPU, and discards its error, since a destructor cannot report one.
template <class Release>
void release_on_device(int device_index, const Release& release) noexcept {
  if (const DeviceScope scope(device_index, std::nothrow); scope && release() != cudaSuccess)
    cudaGetLastError();
}

template <auto kRelease>
struct Deleter {
  int device_index = 0;

  void operator()(auto* handle) const {
    release_on_device(device_index, [&] { return kRelease(handle); });
  }
};

using Stream = std::unique_ptr<CUstream_st, Deleter<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Deleter<cudaEventDestroy>>;

/// Returns a stream that does not synchronize with the default stream.
Stream make_stream(int device_index);
Event make_event(int device_index);

Buffer allocate_pinned(int device_index, std::size_t size);
Buffer allocate_device(int device_index, std::size_t size);

/// Pins existing host memory, for every GPU, while the result lives.
std::shared_ptr<void> pin_pages(int device_index, std::span<std::byte> pages);

/// A reusable allocation that only grows.
template <Buffer (*kAllocate)(int, std::size_t)>
class GrowOnlyBuffer {
 public:
  explicit GrowOnlyBuffer(int device_index) : device_index_(device_index) {}

  /// Returns at least `size` bytes, aligned to 256. Growing discards the contents.
  std::byte* reserve(std::size_t size) {
    if (size > buffer_.size) {
      buffer_ = {};
      buffer_ = kAllocate(device_index_, size);
    }
    return data();
  }

  [[nodiscard]] std::byte* data() const { return buffer_.data(); }

 private:
  int device_index_;
  Buffer buffer_;
};

/// A CUDA memory pool that caches up to half of the GPU's memory. Unlike cudaMalloc and cudaFree, it does not
/// synchronize the device.
class DeviceMemoryPool final : public ScratchAllocator {
 public:
  explicit DeviceMemoryPool(const Device& device);

  void* allocate(std::size_t size, void* stream) override;
  void deallocate(void* address, std::size_t size, void* stream) noexcept override;

  /// Returns memory that is valid on any stream, and that may outlive this object. No work may still be using
  /// it when it is released.
  std::shared_ptr<std::byte> allocate_shared(std::size_t size);

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace vexform::cuda
