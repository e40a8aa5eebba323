// The tile kernels of the measurement.

#include "vexform/kernels/cuda/binned_sum.cuh"
#include "vexform/kernels/cuda/tiles.cuh"

namespace vexform::cuda {
namespace {

constexpr unsigned kLimbCount = 3 * ExactSum::kLimbs;
static_assert(kLimbCount <= kBlockThreads);

// Measures one xyz position of adjacent floats or doubles.
template <class Stored>
struct NativeTileMeasurement {
  static constexpr int kMinBlocksPerMultiprocessor = 3;

  FieldLocation location;
  bool aligned;

  template <class OnPoint>
  VEXFORM_DEVICE void operator()(const Tile& tile, ThreadTotals& totals, const OnPoint& on_point) const {
    const auto positions = get_input_column<Stored, Role::kXyz>(tile, location, aligned);
    for (std::uint32_t i = threadIdx.x; i < tile.size(); i += kBlockThreads)
      on_point(scalar::measure_position(get_block_params<double>(), Role::kXyz,
                                        convert_vector<double>(positions.load(i)), totals));
  }
};

struct GenericTileMeasurement {
  static constexpr int kMinBlocksPerMultiprocessor = 2;

  AttributeTable table;

  template <class OnPoint>
  VEXFORM_DEVICE void operator()(const Tile& tile, ThreadTotals& totals, const OnPoint& on_point) const {
    tile.publish_addresses();
    for (std::uint32_t i = threadIdx.x; i < tile.size(); i += kBlockThreads)
      scalar::measure_record(get_block_params<double>(), table.attributes(), Tile::get_record(i), totals,
                             on_point);
  }
};

// The sums of several threads, in two doubles for each axis. A reduction may evaluate merges whose results it
// discards, so a merge cannot add its remainder to the limbs, and only records that it had one.
struct PartialSums {
  std::array<scalar::LaneSum, 3> axes;
  bool inexact;

  VEXFORM_DEVICE void merge(const PartialSums& other) {
    inexact |= other.inexact;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      inexact |= float_bits::get_magnitude_bits(axes[axis].add(other.axes[axis].high)) != 0;
      inexact |= float_bits::get_magnitude_bits(axes[axis].add(other.axes[axis].low)) != 0;
    }
  }
};

// Adds every thread's sums to the block's limbs, and those to `result`.
VEXFORM_DEVICE void merge_sums(const ThreadSums& sums, std::uint64_t* limbs, CoordinateSums& result) {
  PartialSums partial = {{sums.x.get_sum(), sums.y.get_sum(), sums.z.get_sum()}, false};
  const PartialSums reduced = reduce_block(partial);
  const bool exact = __syncthreads_count(static_cast<int>(threadIdx.x == 0 && reduced.inexact)) == 0;
  if (exact) partial = reduced;
  for (std::size_t axis = 0; (!exact || threadIdx.x == 0) && axis < 3; ++axis) {
    add_to_limbs(limbs + (axis * ExactSum::kLimbs), partial.axes[axis].high);
    add_to_limbs(limbs + (axis * ExactSum::kLimbs), partial.axes[axis].low);
  }
  __syncthreads();
  if (threadIdx.x >= kLimbCount || limbs[threadIdx.x] == 0) return;
  // Carrying here limits each block's contribution to 2^33, so no number of blocks can overflow a limb.
  auto* total = reinterpret_cast<std::uint64_t*>(result[threadIdx.x / ExactSum::kLimbs].data()) +
                (threadIdx.x % ExactSum::kLimbs);
  add_atomically(total[0], limbs[threadIdx.x] & 0xFFFFFFFF);
  add_atomically(total[1], static_cast<std::int64_t>(limbs[threadIdx.x]) >> 32);
}

template <class TileMeasurement>
__global__ void __launch_bounds__(kBlockThreads, TileMeasurement::kMinBlocksPerMultiprocessor)
    measure_kernel(const __grid_constant__ SegmentGrid grid, const __grid_constant__ TileLayout tiles,
                   const __grid_constant__ TileMeasurement measure_tile, BoundsAndCounts* results,
                   CoordinateSums* result_sums) {
  __shared__ std::uint64_t limbs[kLimbCount];  // NOLINT(*-avoid-c-arrays)
  const BlockWorkItem work = find_work_item(grid);
  if (work.record_count == 0) return;
  if (threadIdx.x < kLimbCount) limbs[threadIdx.x] = 0;
  begin_tiles<double>(grid, tiles, work);
  ThreadTotals totals;
  ThreadSums sums;
  for_each_tile(tiles, [&](const Tile& tile) {
    measure_tile(tile, totals, [&](const scalar::Vector<double>& point) {
      if (result_sums != nullptr) sums.add(point, limbs);
    });
  });
  totals = reduce_block(totals);
  const std::uint32_t segment_index = get_block_state().work.segment_index;
  if (threadIdx.x == 0) totals.merge_into(results[segment_index]);
  if (result_sums != nullptr) merge_sums(sums, limbs, result_sums[segment_index]);
}

}  // namespace

void launch_measure(const SegmentGrid& grid, const TileLayout& tiles, const Layout& layout,
                    BoundsAndCounts* totals, CoordinateSums* sums, cudaStream_t stream) {
  const auto launch_with = [&]<class TileMeasurement>(const TileMeasurement& measure_tile) {
    launch(measure_kernel<TileMeasurement>, grid.block_count, kBlockThreads, get_shared_bytes(tiles), stream,
           grid, tiles, measure_tile, totals, sums);
  };
  const AttributeStorage& input = layout.position()->input;
  const bool aligned = is_aligned(input, tiles.arrays.inputs, tiles.arrays.input_strides);
  if (layout.position()->role != Role::kXyz || !scalar::is_native(input, 3) || layout.count_positions() > 1) {
    launch_with(GenericTileMeasurement{AttributeTable(layout)});
  } else if (input.encoding.type == Scalar::kFloat32) {
    launch_with(NativeTileMeasurement<float>{input.locations[0], aligned});
  } else {
    launch_with(NativeTileMeasurement<double>{input.locations[0], aligned});
  }
}

}  // namespace vexform::cuda
