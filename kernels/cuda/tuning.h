#pragma once

#include <cstddef>

namespace vexform {

/// Launch and pipeline parameters of the cuda engine. `gpu_bench` sweeps them.
struct CudaTuning {
  /// The shared memory for one block's tile, at most 42 KiB. Four blocks fit on a multiprocessor, so this
  /// keeps more than the 48 KiB of loads in flight that CUB needs to saturate Hopper's memory.
  std::size_t tile_bytes = 24 << 10;

  /// The number of consecutive tiles that a block transforms before it reduces its statistics, from 1 to 64.
  unsigned tiles_per_block = 4;

  /// The size of one transfer between host and device. It takes about 100 microseconds over PCIe 5, which is
  /// ten times the cost of enqueuing its work.
  std::size_t slot_bytes = 4 << 20;

  /// The number of transfers in flight: one each for staging, upload, download and unstaging.
  std::size_t slots = 4;
};

}  // namespace vexform
