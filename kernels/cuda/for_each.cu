// The element-wise steps, on cub::DeviceFor.

#include <cub/device/device_for.cuh>

#include "vexform/kernels/cuda/kernels.h"

namespace vexform::cuda {

template <class Function>
void launch_for_each(std::uint64_t count, const Function& function, cudaStream_t stream) {
  check(cub::DeviceFor::Bulk(count, function, stream), "launching a kernel");
}

template void launch_for_each(std::uint64_t, const InitializeStats&, cudaStream_t);
template void launch_for_each(std::uint64_t, const InitializeMeasurements&, cudaStream_t);
template void launch_for_each(std::uint64_t, const RemapTriangles&, cudaStream_t);
template void launch_for_each(std::uint64_t, const UnpackDepthKeys&, cudaStream_t);

}  // namespace vexform::cuda
