#pragma once

#include <array>

#include "vexform/kernels/cuda/launch.cuh"

// NOLINTBEGIN(readability-identifier-naming)
namespace cub {

/// A serial BlockReduce. As in CUB, only thread 0 gets the result.
template <class T, int kThreadCount>
class BlockReduce {
 public:
  using TempStorage = std::array<T, kThreadCount>;

  explicit BlockReduce(TempStorage& storage) : storage_(storage) {}

  template <class Merge>
  T Reduce(T value, const Merge& merge) {
    storage_[threadIdx.x] = value;
    __syncthreads();
    for (int i = 1; threadIdx.x == 0 && i < kThreadCount; ++i) value = merge(value, storage_[i]);
    return value;
  }

 private:
  TempStorage& storage_;
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)
