#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include <cstddef>

#include "vexform/kernels/cuda/device.h"

// The code that only nvcc can compile. The emulator replaces this header and CUB's, and runs the rest of the
// .cu sources on the CPU unchanged.

#define VEXFORM_DEVICE __device__ __forceinline__
#define VEXFORM_DEVICE_NOINLINE __device__ __noinline__

namespace vexform::cuda {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), unsigned block_count, unsigned thread_count,
            std::size_t shared_bytes, cudaStream_t stream, const Arguments&... arguments) {
  if (block_count == 0) return;
  kernel<<<block_count, thread_count, shared_bytes, stream>>>(arguments...);
  check(cudaGetLastError(), "launching a kernel");
}

/// Returns the block's dynamic shared memory.
VEXFORM_DEVICE std::byte* get_shared_memory() {
  extern __shared__ __align__(128) uint4 dynamic_shared_memory[];
  return reinterpret_cast<std::byte*>(dynamic_shared_memory);
}

/// Reads a value that other threads update with atomics. The result may be stale, but is never torn.
VEXFORM_DEVICE unsigned long long load_relaxed(const unsigned long long* address) { return __ldca(address); }

}  // namespace vexform::cuda
