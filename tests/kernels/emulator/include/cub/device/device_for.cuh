#pragma once

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cub {

struct DeviceFor {
  /// Runs backwards, because CUB promises no order.
  template <class Count, class Function>
  static cudaError_t Bulk(Count count, Function function, cudaStream_t stream) {
    return vexform::emulator::launch(1, 1, 0, stream, [=] {
      for (Count i = count; i > 0; --i) function(i - 1);
    });
  }
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)
