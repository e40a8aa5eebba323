#pragma once

#include "../scenes.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/kernels/cuda/cuda_resources.h"

namespace vexform::bench {

/// The engine, the streams and the memory that every GPU benchmark uses.
struct Workspace {
  static constexpr std::size_t kMaxRecordBytes = 32;
  static constexpr std::size_t kSeedRecords = 10'007;

  explicit Workspace(std::size_t point_count) : point_count(point_count) {}

  void copy(void* destination, const void* source, std::size_t size, std::size_t stream_index = 0) const {
    backend->copy(destination, source, size, {.stream = streams[stream_index].get()});
  }

  void synchronize(std::size_t stream_index = 0) const {
    backend->synchronize({.stream = streams[stream_index].get()});
  }

  /// Returns a chunk of random records in device memory. It repeats a short sequence, because this runs
  /// before every repetition of every benchmark.
  [[nodiscard]] Chunk fill_device_chunk(const Layout& layout, std::size_t count) const {
    const std::size_t stride = layout.input_bytes();
    std::size_t filled_count = std::min(count, kSeedRecords);
    fill(layout, pinned_output.data(), filled_count);
    copy(device_input.data(), pinned_output.data(), filled_count * stride);
    for (; filled_count < count; filled_count *= 2) {
      copy(device_input.data() + (filled_count * stride), device_input.data(),
           std::min(filled_count, count - filled_count) * stride);
    }
    synchronize();
    Chunk chunk(count, device_input.data(), device_output.data(), Memory::kDevice);
    chunk.stream = streams[0].get();
    return chunk;
  }

  template <class T>
  [[nodiscard]] std::shared_ptr<T> upload(std::span<const T> items) const {
    const SharedAllocation allocation = backend->allocate_bytes(items.size_bytes());
    backend->copy_blocking(allocation.get(), items.data(), items.size_bytes());
    return std::reinterpret_pointer_cast<T>(allocation);
  }

  std::size_t point_count;
  std::unique_ptr<LocalEngine> engine = make_cuda_engine({}, 0);
  std::shared_ptr<ComputeBackend> backend = engine->select_backend(0, Memory::kDevice);
  std::array<cuda::Stream, 2> streams = {cuda::make_stream(0), cuda::make_stream(0)};
  Buffer pinned_input = cuda::allocate_pinned(0, point_count * 12);
  Buffer pinned_output = cuda::allocate_pinned(0, std::max(point_count * 12, kSeedRecords* kMaxRecordBytes));
  Buffer device_input = cuda::allocate_device(0, point_count* kMaxRecordBytes);
  Buffer device_output = cuda::allocate_device(0, point_count* kMaxRecordBytes);
  Buffer device_result =
      cuda::allocate_device(0, sizeof(Measurement));  ///< Holds any one statistic or count.
};

}  // namespace vexform::bench
