#pragma once

#include "vexform/kernels/cpu/cpu_backend.h"
#include "vexform/kernels/engine/backend_engine.h"

namespace vexform {

/// Computes with the processor's best SIMD instruction set, and on oneTBB's threads for large chunks.
/// Limit the threads with tbb::global_control or a tbb::task_arena.
class CpuEngine final : public BackendEngine {
 public:
  CpuEngine() : BackendEngine(cpu::make_backend(), {kHostChunkBytes, cpu::get_thread_count()}) {}
};

}  // namespace vexform
