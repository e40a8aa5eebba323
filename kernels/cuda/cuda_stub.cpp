// Replaces the cuda engine in a build without nvcc.

#include "vexform/core/error.h"
#include "vexform/kernels/cuda/cuda_engine.h"

namespace vexform {

BackendStatus get_cuda_status() {
  return {Backend::kCuda, false, "this build has no CUDA: nvcc was not found"};
}

std::unique_ptr<LocalEngine> make_cuda_engine(const CudaTuning& /*tuning*/,
                                              std::optional<int> /*device_index*/) {
  throw_error(Cause::kUnavailable, "the cuda backend is not available: {}", get_cuda_status().detail);
}

int get_cuda_device_count() { return 0; }

void set_default_cuda_device(int /*device_index*/) { make_cuda_engine(); }

bool is_cuda_context_lost() { return false; }

}  // namespace vexform
