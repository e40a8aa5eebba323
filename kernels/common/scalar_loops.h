#pragma once

#include <cstring>

#include "vexform/kernels/common/record_ops.h"

// Host loops over the records of a chunk. They are inlined, so that in a SIMD target's tail loop a fused
// multiply-add is an instruction and not a library call.

namespace vexform::scalar {

/// The result still needs finalize_stats.
template <class T>
VEXFORM_INLINE TransformStats transform_records(const BasicTransformParams<T>& params, const Layout& layout,
                                                const Chunk& chunk) {
  const ChunkPointers arrays(layout, chunk);
  auto lane_stats = LaneStats<T>::empty();
  for (std::uint64_t i = 0; i < chunk.count; ++i) {
    const RecordAddress record{arrays, i};
    transform_record(params, layout.attributes(), layout.position(), layout.maps().data(), record,
                     lane_stats);
    for (const PassthroughRange& range : layout.passthrough_ranges())
      std::memmove(record.output(range.to), record.input(range.from), range.size);
  }
  TransformStats stats;
  stats.merge(lane_stats.reduce_lanes());
  return stats;
}

/// Adds to `measurement`.
VEXFORM_INLINE void measure_records(const TransformParams& params, const Layout& layout, const Chunk& chunk,
                                    Centroid centroid, Measurement& measurement) {
  const ChunkPointers arrays(layout, chunk);
  auto totals = LaneBoundsAndCounts::empty();
  for (std::uint64_t i = 0; i < chunk.count; ++i) {
    measure_record(params, layout.attributes(), {arrays, i}, totals, [&](const Vector<double>& point) {
      if (centroid == Centroid::kSkip) return;
      measurement.sums[0].add(point.x);
      measurement.sums[1].add(point.y);
      measurement.sums[2].add(point.z);
    });
  }
  measurement.BoundsAndCounts::merge(totals.reduce_lanes());
}

}  // namespace vexform::scalar
