#pragma once

#include <memory>
#include <optional>

#include "vexform/core/backend.h"
#include "vexform/kernels/cuda/tuning.h"
#include "vexform/kernels/engine/local_engine.h"

namespace vexform {

/// Returns an engine on the GPU with that index, or else the default GPU, or else the calling thread's
/// current one. It creates a context on no other GPU. Throws Cause::kUnavailable, with the reason, if that
/// GPU is not usable or this build has no CUDA.
std::unique_ptr<LocalEngine> make_cuda_engine(const CudaTuning& tuning = {},
                                              std::optional<int> device_index = {});

/// Returns 0 if there is no driver.
int get_cuda_device_count();

BackendStatus get_cuda_status();

/// For a program: sets the GPU of every later engine that names none. Throws Cause::kUnavailable if it is not
/// usable.
void set_default_cuda_device(int device_index);

/// Whether CUDA has reported a sticky error, after which it fails every call of this process.
bool is_cuda_context_lost();

}  // namespace vexform
