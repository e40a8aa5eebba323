#pragma once

#include "vexform/kernels/compute_backend.h"
#include "vexform/kernels/cuda/device.h"
#include "vexform/kernels/cuda/tuning.h"

namespace vexform::cuda {

/// Returns the backend of one GPU. A context without a stream uses the calling thread's own.
std::shared_ptr<ComputeBackend> make_backend(const Device& device, const CudaTuning& tuning);

}  // namespace vexform::cuda
