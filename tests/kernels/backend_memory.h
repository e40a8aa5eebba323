#pragma once

#include <vector>

#include "vexform/kernels/compute_backend.h"

namespace vexform::testing {

/// Test data in the memory of a backend, which may be device memory. Each allocation ends where its data
/// does.
class BackendMemory {
 public:
  explicit BackendMemory(std::shared_ptr<ComputeBackend> backend, ExecutionContext context = {})
      : backend_(std::move(backend)), context_(std::move(context)) {}
  BackendMemory(const BackendMemory&) = delete;
  BackendMemory& operator=(const BackendMemory&) = delete;
  ~BackendMemory() { backend_->synchronize(context_); }

  /// Enqueues a copy of `count` items, at the same offset from a 64-byte boundary. `download_all` copies them
  /// back.
  template <class T>
  T* upload(T* items, std::size_t count = 1) {
    const std::size_t size = count * sizeof(T);
    const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(items) % 64;
    SharedAllocation allocation = backend_->allocate_bytes(std::max<std::size_t>(1, misalignment + size));
    std::byte* copy = allocation.get() + misalignment;
    backend_->copy(copy, items, size, context_);
    arrays_.push_back({std::move(allocation), copy, items, size});
    return reinterpret_cast<T*>(copy);
  }

  template <class T>
  std::span<T> upload(std::vector<T>& items) {
    return {upload(items.data(), items.size()), items.size()};
  }

  /// The output arrays have `instance_count` records for each input record.
  Chunk upload(const Layout& layout, const Chunk& chunk, std::uint64_t instance_count = 1) {
    Chunk copy = chunk;
    copy.memory = backend_->memory();
    copy.stream = context_.stream.value_or(nullptr);
    copy.outputs = {};
    for (std::size_t a = 0; a < layout.input_strides().size(); ++a) {
      std::byte* input = upload(const_cast<std::byte*>(chunk.inputs[a]), layout.input_span(a, chunk.count));
      copy.inputs[a] = input;
      if (chunk.outputs[a] == chunk.inputs[a]) copy.outputs[a] = input;
    }
    for (std::size_t a = 0; a < layout.output_strides().size(); ++a) {
      if (chunk.outputs[a] != nullptr && copy.outputs[a] == nullptr)
        copy.outputs[a] = upload(chunk.outputs[a], layout.output_span(a, chunk.count * instance_count));
    }
    return copy;
  }

  /// Copies everything back after the work on the stream, and waits.
  void download_all() {
    for (const Array& array : arrays_)
      backend_->copy_blocking(array.original, array.copy, array.size, context_);
  }

 private:
  struct Array {
    SharedAllocation allocation;
    std::byte* copy;
    void* original;
    std::size_t size;
  };

  std::shared_ptr<ComputeBackend> backend_;
  ExecutionContext context_;
  std::vector<Array> arrays_;
};

}  // namespace vexform::testing
