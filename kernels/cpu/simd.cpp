#include "vexform/kernels/cpu/simd.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <utility>

#include "vexform/core/record_packer.h"
#include "vexform/kernels/common/scalar_loops.h"
#include "vexform/kernels/cpu/tuning.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vexform/kernels/cpu/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexform::cpu::HWY_NAMESPACE {
namespace {

// Not inlined, because a target needs one copy of the loop for its unaligned heads and its tails.
template <class T>
HWY_NOINLINE TransformStats transform_scalar(const BasicTransformParams<T>& params, const Layout& layout,
                                             const Chunk& chunk) {
  return scalar::transform_records(params, layout, chunk);
}

// A target without a fused multiply-add would round differently, so it runs only the scalar loops.
#if HWY_NATIVE_FMA && HWY_HAVE_FLOAT64 && !HWY_HAVE_SCALABLE && HWY_TARGET != HWY_SCALAR && \
    HWY_TARGET != HWY_EMU128
namespace hn = hwy::HWY_NAMESPACE;

// clang-format off
#include "vexform/kernels/cpu/lanes-inl.h"
#include "vexform/kernels/cpu/load_store-inl.h"
#include "vexform/kernels/cpu/columns-inl.h"
#include "vexform/kernels/cpu/prefetch_stream-inl.h"
#include "vexform/kernels/cpu/tile_kernels-inl.h"
#include "vexform/kernels/cpu/tile_loops-inl.h"
#include "vexform/kernels/cpu/measure-inl.h"
#include "vexform/kernels/cpu/cull-inl.h"
// clang-format on
#else
template <class T>
void transform_slices(const TransformOperation& operation, std::span<const SegmentSlice> slices,
                      StoreMode /*store_mode*/, TransformStats* stats) {
  TransformParams params = operation.make_params();
  for (const SegmentSlice& slice : slices) {
    operation.matrices.load_params(slice.segment_index, params);
    *stats++ = transform_scalar(round_params<T>(params), operation.layout,
                                slice.select_records(operation.layout, operation.chunk));
  }
}

std::uint64_t measure_groups(const auto&... /*arguments*/) { return 0; }
std::uint64_t mark_inside_groups(const auto&... /*arguments*/) { return 0; }
std::uint64_t project_groups(const auto&... /*arguments*/) { return 0; }
#endif

void transform(const TransformOperation& operation, std::span<const SegmentSlice> slices,
               StoreMode store_mode, TransformStats* stats) {
  operation.get_arithmetic() == Arithmetic::kFloat32
      ? transform_slices<float>(operation, slices, store_mode, stats)
      : transform_slices<double>(operation, slices, store_mode, stats);
}

void measure(std::span<const TransformParams> transforms, const Layout& layout, const Chunk& chunk,
             Centroid centroid, Measurement* results) {
  const std::uint64_t first = measure_groups(transforms, layout, chunk, centroid, results);
  for (const TransformParams& params : transforms)
    scalar::measure_records(params, layout, chunk.slice(layout, first, chunk.count - first), centroid,
                            *results++);
}

void mark_inside(const CullParams& params, const Layout& layout, const Chunk& chunk, std::uint64_t* mask) {
  const scalar::PositionReader positions(layout, chunk);
  for (std::uint64_t i = mark_inside_groups(params, layout, chunk, mask); i < chunk.count; ++i)
    mask[i / 64] |= std::uint64_t{scalar::is_inside(params, positions.read(i))} << (i % 64);
}

void project_points(const ProjectionParams& view, const Layout& layout, const Chunk& chunk,
                    std::int32_t hidden_pixel, std::int32_t* pixels, float* depths) {
  const scalar::PositionReader positions(layout, chunk);
  for (std::uint64_t i = project_groups(view, layout, chunk, hidden_pixel, pixels, depths); i < chunk.count;
       ++i) {
    const scalar::ProjectedPoint point =
        scalar::project_to_pixel(view, scalar::project_homogeneous(view, positions.read(i)));
    pixels[i] = point.visible ? static_cast<std::int32_t>(point.pixel_index) : hidden_pixel;
    depths[i] = static_cast<float>(point.depth);
  }
}

void draw_small_triangles(const DrawOperation& operation, const Range& range,
                          const std::function<void(std::uint32_t)>& defer) {
  const scalar::PositionReader positions(operation.layout, operation.chunk);
  const auto store_atomic_min = [keys = operation.keys](std::uint32_t pixel, DepthKey key) {
    const std::atomic_ref stored(keys[pixel]);
    for (DepthKey current = stored.load(std::memory_order_relaxed);
         key < current && !stored.compare_exchange_weak(current, key, std::memory_order_relaxed);) {
    }
  };
  for (auto i = static_cast<std::uint32_t>(range.first); i < range.end(); ++i) {
    const scalar::TriangleRasterizer rasterizer(operation.view, positions, operation.triangles[i]);
    rasterizer.pixel_count() < kMinLargeTrianglePixels ? rasterizer.draw(i, {}, store_atomic_min) : defer(i);
  }
}

void draw_triangle_rows(const DrawOperation& operation, std::uint32_t triangle_index, int row_phase,
                        int row_step) {
  const ProjectionParams view = operation.view;
  const scalar::TriangleRasterizer rasterizer(view, {operation.layout, operation.chunk},
                                              operation.triangles[triangle_index]);
  const int first_row = (((row_phase - rasterizer.first_row()) % row_step) + row_step) % row_step;
  rasterizer.draw(triangle_index, {first_row, row_step},
                  [keys = operation.keys](std::uint32_t pixel, DepthKey key) {
                    keys[pixel] = std::min(keys[pixel], key);
                  });
}

const char* get_target() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace vexform::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexform::cpu {

HWY_EXPORT(transform);
HWY_EXPORT(measure);
HWY_EXPORT(mark_inside);
HWY_EXPORT(project_points);
HWY_EXPORT(draw_small_triangles);
HWY_EXPORT(draw_triangle_rows);
HWY_EXPORT(get_target);

void transform_simd(const TransformOperation& operation, std::span<const SegmentSlice> slices,
                    StoreMode store_mode, TransformStats* stats) {
  HWY_DYNAMIC_DISPATCH(transform)(operation, slices, store_mode, stats);
}

void measure_simd(std::span<const TransformParams> transforms, const Layout& layout, const Chunk& chunk,
                  Centroid centroid, Measurement* results) {
  HWY_DYNAMIC_DISPATCH(measure)(transforms, layout, chunk, centroid, results);
}

void mark_inside_simd(const CullParams& params, const Layout& layout, const Chunk& chunk,
                      std::uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(mark_inside)(params, layout, chunk, mask);
}

void project_points_simd(const ProjectionParams& view, const Layout& layout, const Chunk& chunk,
                         std::int32_t hidden_pixel, std::int32_t* pixels, float* depths) {
  HWY_DYNAMIC_DISPATCH(project_points)(view, layout, chunk, hidden_pixel, pixels, depths);
}

void draw_small_triangles_simd(const DrawOperation& operation, const Range& range,
                               const std::function<void(std::uint32_t)>& defer) {
  HWY_DYNAMIC_DISPATCH(draw_small_triangles)(operation, range, defer);
}

void draw_triangle_rows_simd(const DrawOperation& operation, std::uint32_t triangle_index, int row_phase,
                             int row_step) {
  HWY_DYNAMIC_DISPATCH(draw_triangle_rows)(operation, triangle_index, row_phase, row_step);
}

const char* get_simd_target() { return HWY_DYNAMIC_DISPATCH(get_target)(); }

}  // namespace vexform::cpu
#endif
