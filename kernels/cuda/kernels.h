#pragma once

#include "vexform/kernels/common/raster.h"
#include "vexform/kernels/common/winding.h"
#include "vexform/kernels/cuda/device.h"
#include "vexform/kernels/cuda/kernel_params.h"
#include "vexform/kernels/operations.h"

// The host functions of the .cu files. Each enqueues work on `stream`, and every pointer is to device memory.

namespace vexform::cuda {

/// Transforms with cub::DeviceTransform, without statistics. Returns false, and enqueues nothing, unless the
/// layout is one of the common packed records.
bool try_launch_packed_transform(const TransformParams& params, Arithmetic arithmetic, const Layout& layout,
                                 const Chunk& chunk, cudaStream_t stream);

/// Transforms any layout. `stats` is null, or has an element for each segment, set by InitializeStats.
void launch_transform(const SegmentGrid& grid, const TileLayout& tiles, const Layout& layout,
                      Arithmetic arithmetic, TransformStats* stats, cudaStream_t stream);

/// The most positions that one thread of the measuring kernel can sum exactly.
inline constexpr unsigned kMaxSummedPerThread = 1024;

/// `totals` and `sums` have an element for each segment, set by InitializeMeasurements. `sums` may be null.
void launch_measure(const SegmentGrid& grid, const TileLayout& tiles, const Layout& layout,
                    BoundsAndCounts* totals, CoordinateSums* sums, cudaStream_t stream);

/// Returns temporary device memory that lasts until the work of the current call has run.
using AllocateScratch = std::function<std::byte*(std::size_t size)>;

/// `output` has capacity for every point, and replaces `operation.output`.
void launch_cull(const CullOperation& operation, std::byte* output, std::uint64_t* selected_count,
                 const AllocateScratch& allocate_scratch, unsigned max_block_count, cudaStream_t stream);

/// Draws into `operation.keys`, which must hold kEmptyKey.
void launch_draw(const DrawOperation& operation, const AllocateScratch& allocate_scratch,
                 unsigned max_block_count, cudaStream_t stream);

struct InitializeStats {
  SegmentGrid grid;
  TransformStats* stats;

  VEXFORM_INLINE void operator()(std::uint64_t segment_index) const {
    stats[segment_index] = {.records = grid.get_range(segment_index).input.count};
  }
};

struct InitializeMeasurements {
  BoundsAndCounts* totals;

  VEXFORM_INLINE void operator()(std::uint64_t segment_index) const { totals[segment_index] = {}; }
};

/// Calls `function(i)` for each i below `count`. Function is InitializeStats, InitializeMeasurements,
/// RemapTriangles or UnpackDepthKeys.
template <class Function>
void launch_for_each(std::uint64_t count, const Function& function, cudaStream_t stream);

}  // namespace vexform::cuda
