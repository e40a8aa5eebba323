#pragma once

#include <functional>

#include "vexform/kernels/common/raster.h"
#include "vexform/kernels/operations.h"

// Single-threaded kernels, dispatched to the processor's best SIMD target.

namespace vexform::cpu {

enum class StoreMode : std::uint8_t { kCached, kNonTemporal };

/// Transforms `slices` of `operation`, and writes the statistics of each to `stats`, not yet finalized.
void transform_simd(const TransformOperation& operation, std::span<const SegmentSlice> slices,
                    StoreMode store_mode, TransformStats* stats);

/// Adds to one element of `results` for each of `transforms`, of which there are at most
/// kMaxFusedMeasurements.
void measure_simd(std::span<const TransformParams> transforms, const Layout& layout, const Chunk& chunk,
                  Centroid centroid, Measurement* results);

/// Sets the bit of `mask` for each point that is inside. `mask` must start as zeros.
void mark_inside_simd(const CullParams& params, const Layout& layout, const Chunk& chunk,
                      std::uint64_t* mask);

/// Writes the pixel index and the depth of each point. A point that is not visible gets `hidden_pixel`.
void project_points_simd(const ProjectionParams& view, const Layout& layout, const Chunk& chunk,
                         std::int32_t hidden_pixel, std::int32_t* pixels, float* depths);

// The triangle kernels are scalar. They are dispatched so that a fused multiply-add is an instruction.

/// Draws the small triangles in `range` with atomic updates, and passes each large one's index to `defer`.
void draw_small_triangles_simd(const DrawOperation& operation, const Range& range,
                               const std::function<void(std::uint32_t)>& defer);

/// Draws the rows of a triangle that are congruent to `row_phase` modulo `row_step`. No other thread may be
/// drawing on those rows of the image.
void draw_triangle_rows_simd(const DrawOperation& operation, std::uint32_t triangle_index, int row_phase,
                             int row_step);

const char* get_simd_target();

}  // namespace vexform::cpu
