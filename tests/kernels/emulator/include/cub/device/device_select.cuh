#pragma once

#include <algorithm>
#include <cstring>

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cub {

struct DeviceSelect {
  /// As in CUB, a null `scratch` only queries `scratch_bytes`.
  template <class Input, class Output, class Predicate>
  static cudaError_t If(void* scratch, std::size_t& scratch_bytes, Input input, Output output,
                        std::uint64_t* selected_count, std::int64_t count, Predicate predicate,
                        cudaStream_t stream) {
    if (scratch == nullptr) {
      scratch_bytes = 256;
      return cudaSuccess;
    }
    return vexform::emulator::launch(1, 1, 0, stream, [=] {
      std::memset(scratch, 0, scratch_bytes);
      *selected_count = std::copy_if(input, input + count, output, predicate) - output;
    });
  }
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)
