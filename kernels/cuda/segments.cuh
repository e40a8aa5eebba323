#pragma once

#include "vexform/kernels/cuda/kernel_params.h"
#include "vexform/kernels/cuda/launch.cuh"

// Finds the records and the matrix of a block in a SegmentGrid.

namespace vexform::cuda {

/// The part of one segment that a block processes.
struct BlockWorkItem {
  std::uint64_t input_first = 0;
  std::uint64_t output_first = 0;
  std::uint32_t record_count = 0;
  std::uint32_t segment_index = 0;
};

/// Returns the last segment that has a cell at or before this block's, or 0. Each round probes kBlockThreads
/// offsets at once, so 65,536 segments take two dependent loads. Offsets that are not sorted give some valid
/// index.
VEXFORM_DEVICE std::uint32_t search_segment(const SegmentGrid& grid) {
  std::uint32_t first = 0;
  for (std::uint32_t end = grid.segment_count; end - first > 1;) {
    const std::uint32_t step = (end - first + kBlockThreads - 1) / kBlockThreads;
    const std::uint32_t probe = first + (threadIdx.x * step);
    const int match_count = __syncthreads_count(
        static_cast<int>(probe < end && probe <= blockIdx.x &&
                         grid.offsets[probe] < (std::uint64_t{blockIdx.x - probe} + 1) * grid.block_length));
    first += match_count > 0 ? (match_count - 1) * step : 0;
    end = std::min(end, first + step);
  }
  return first;
}

/// Every thread of the block must call this.
VEXFORM_DEVICE BlockWorkItem find_work_item(const SegmentGrid& grid) {
  const bool unequal = grid.offsets != nullptr;
  const std::uint32_t segment_index = unequal ? search_segment(grid) : blockIdx.x / grid.blocks_per_segment;
  const std::uint32_t cell_index =
      blockIdx.x - (unequal ? segment_index : segment_index * grid.blocks_per_segment);
  const SegmentRange range = grid.get_range(segment_index);
  std::uint64_t segment_start = 0;
  if (unequal) segment_start = grid.segments != nullptr ? grid.offsets[segment_index] : range.input.first;
  const std::uint64_t cell_start = std::uint64_t{cell_index} * grid.block_length;
  const std::uint64_t first = std::max(cell_start, segment_start);
  const std::uint64_t end = std::min(cell_start + grid.block_length, segment_start + range.input.count);
  if (end <= first) return {};
  return {range.input.first + (first - segment_start), range.output_first + (first - segment_start),
          static_cast<std::uint32_t>(end - first), segment_index};
}

/// Writes the parameters of a segment to `params`. One thread calls it.
VEXFORM_DEVICE void load_params(const SegmentGrid& grid, std::uint32_t segment_index,
                                TransformParams& params) {
  if (grid.segments != nullptr) {
    params = grid.segments[segment_index].params;
    return;
  }
  params = grid.params;
  if (grid.matrices.data != nullptr) set_matrix(params, grid.matrices, segment_index);
}

}  // namespace vexform::cuda
