#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>

#include "block.h"
#include "emulator.h"
#include "vexform/kernels/cuda/device.h"

// Replaces kernels/cuda/launch.cuh when the .cu sources are compiled as C++.

#define VEXFORM_DEVICE inline
#define VEXFORM_DEVICE_NOINLINE

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, readability-non-const-parameter)
#define threadIdx (::vexform::emulator::current.thread)
#define blockIdx (::vexform::emulator::current.block)
#define gridDim (::vexform::emulator::current.grid_size)
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
#undef __shared__
#define __shared__ static  // Blocks run one at a time.

inline void __syncthreads() { vexform::emulator::synchronize_block(); }

inline int __syncthreads_count(int predicate) {
  static std::atomic<int> total = 0;
  const int previous = total;
  __syncthreads();
  if (predicate != 0) ++total;
  __syncthreads();
  const int count = total - previous;
  __syncthreads();
  return count;
}

inline void __pipeline_memcpy_async(void* destination, const void* source, std::size_t size) {
  vexform::emulator::start_copy(destination, source, size);
}
inline void __pipeline_commit() { vexform::emulator::commit_copies(); }
inline void __pipeline_wait_prior(std::size_t pending_commits) {
  vexform::emulator::wait_for_copies(pending_commits);
}

inline unsigned long long atomicAdd(unsigned long long* address, unsigned long long amount) {
  return std::atomic_ref(*address).fetch_add(amount, std::memory_order_relaxed);
}

template <class T, class Update>
T update_atomically(T* address, const Update& update) {
  const std::atomic_ref shared(*address);
  T current = shared.load(std::memory_order_relaxed);
  while (!shared.compare_exchange_weak(current, update(current), std::memory_order_relaxed)) {
  }
  return current;
}

template <class T>
T atomicMin(T* address, T value) {
  return update_atomically(address, [&](T current) { return std::min(current, value); });
}

template <class T>
T atomicMax(T* address, T value) {
  return update_atomically(address, [&](T current) { return std::max(current, value); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, readability-non-const-parameter)

namespace vexform::cuda {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), unsigned block_count, unsigned thread_count,
            std::size_t shared_bytes, cudaStream_t stream, const Arguments&... arguments) {
  if (block_count == 0) return;
  check(emulator::launch(block_count, thread_count, shared_bytes, stream, [=] { kernel(arguments...); }),
        "launching a kernel");
}

// Returns the stalest possible value: it never observes a write.
inline unsigned long long load_relaxed(const unsigned long long* /*address*/) { return ~0ULL; }

inline std::byte* get_shared_memory() { return emulator::current.shared; }

}  // namespace vexform::cuda
