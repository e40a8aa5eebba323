#pragma once

#include <cub/device/device_for.cuh>

#include "vexform/kernels/cuda/launch.cuh"

// NOLINTBEGIN(readability-identifier-naming)
namespace cub {

struct DeviceTransform {
  template <class Input, class Output, class Count, class Function>
  static cudaError_t Transform(Input input, Output output, Count count, Function function,
                               cudaStream_t stream) {
    return DeviceFor::Bulk(count, [=](Count i) { output[i] = function(input[i]); }, stream);
  }
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)
