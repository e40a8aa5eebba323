#pragma once

#include "vexform/kernels/compute_backend.h"

namespace vexform::cpu {

/// Returns a backend that runs SIMD kernels on oneTBB's threads.
std::shared_ptr<ComputeBackend> make_backend();

/// Returns the concurrency of the calling thread's task arena.
std::size_t get_thread_count();

/// Returns the names of the instruction set and the thread count.
BackendStatus get_status();

}  // namespace vexform::cpu
