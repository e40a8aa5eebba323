#pragma once

#include "vexform/kernels/common/raster.h"
#include "vexform/kernels/cuda/launch.cuh"

namespace vexform::cuda {

/// A floating-point filter for project_to_pixel. It divides in float32, and returns the exact result for
/// every point that is farther from a pixel's edge than the error of that division. That replaces two FP64
/// divisions and twelve other FP64 instructions for all but about 0.2% of the points of a full HD image.
class PixelFilter {
 public:
  enum class Outcome : std::uint8_t { kHidden, kVisible, kUndecided };

  explicit PixelFilter(const ProjectionParams& view)
      : x_(view.visible_x, view.columns, view.shift),
        y_(view.visible_y, view.rows, view.shift),
        shift_(static_cast<float>(view.shift)),
        min_depth_(static_cast<float>(view.depth_range.min)),
        max_depth_(static_cast<float>(view.depth_range.max)),
        origin_(static_cast<int>(view.origin)),
        row_stride_(static_cast<int>(view.row_stride)) {}

  /// For kVisible, sets `pixel_index` and `depth` to the values that draw_point would use.
  VEXFORM_DEVICE Outcome project(const scalar::HomogeneousPixel& point, std::uint32_t& pixel_index,
                                 float& depth) const {
    // Rounding is monotonic, so a strict inequality of the rounded depths holds for the doubles too.
    depth = static_cast<float>(point.depth);
    if (!(min_depth_ <= depth && depth <= max_depth_)) return Outcome::kHidden;
    const auto w = static_cast<float>(point.w);
    if (!(fabsf(w) > 0x1p-100F && fabsf(w) < 0x1p100F)) return Outcome::kUndecided;
    const float reciprocal = 1 / w;
    const float x = (static_cast<float>(point.x) * reciprocal) + shift_;
    const float y = (static_cast<float>(point.y) * reciprocal) + shift_;
    if (x_.is_outside(x) || y_.is_outside(y)) return Outcome::kHidden;
    if (!x_.is_within_pixel(x) || !y_.is_within_pixel(y) || depth == min_depth_ || depth == max_depth_)
      return Outcome::kUndecided;
    pixel_index = origin_ + (static_cast<int>(y) * row_stride_) + static_cast<int>(x);
    return Outcome::kVisible;
  }

 private:
  /// The limits of one shifted coordinate, whose integer part is the pixel.
  struct AxisLimits {
    float outer_min, outer_max;  ///< One pixel beyond the visible interval.
    float inner_min, inner_max;  ///< The edges of the pixels that are entirely visible.

    AxisLimits(const ClosedInterval& visible, const ClosedInterval& pixels, double shift)
        : outer_min(static_cast<float>(visible.min + shift - 1)),
          outer_max(static_cast<float>(visible.max + shift + 1)),
          inner_min(static_cast<float>(std::max(pixels.min, std::ceil(visible.min + shift)))),
          inner_max(static_cast<float>(std::min(pixels.max + 1, std::floor(visible.max + shift)))) {}

    [[nodiscard]] VEXFORM_DEVICE bool is_outside(float coordinate) const {
      return coordinate < outer_min || coordinate > outer_max;
    }

    /// Five roundings give `coordinate` an error below 5 * 2^-24 * (coordinate + 1).
    [[nodiscard]] VEXFORM_DEVICE bool is_within_pixel(float coordinate) const {
      return inner_min < coordinate && coordinate < inner_max &&
             fabsf(coordinate - rintf(coordinate)) > (coordinate + 1) * 0x1p-21F;
    }
  };

  AxisLimits x_;
  AxisLimits y_;
  float shift_;
  float min_depth_;
  float max_depth_;
  int origin_;
  int row_stride_;
};

/// Most keys are hidden, and a load costs far less than an atomic. A stale value is too large, which is safe.
struct StoreNearest {
  DepthKey* keys;

  VEXFORM_DEVICE void operator()(std::uint32_t pixel_index, DepthKey key) const {
    if (key < load_relaxed(keys + pixel_index)) atomicMin(keys + pixel_index, key);
  }
};

/// Not inlined, so that this rare path adds no registers or instructions to the common one.
inline VEXFORM_DEVICE_NOINLINE void draw_point_exactly(const ProjectionParams& view,
                                                       scalar::HomogeneousPixel point, std::uint32_t index,
                                                       DepthKey* keys) {
  draw_point(view, point, index, StoreNearest{keys});
}

VEXFORM_DEVICE void draw_point_filtered(const ProjectionParams& view, const PixelFilter& filter,
                                        const scalar::Vector<double>& position, std::uint32_t index,
                                        DepthKey* keys) {
  const scalar::HomogeneousPixel point = project_homogeneous(view, position);
  std::uint32_t pixel_index = 0;
  float depth = 0;
  const PixelFilter::Outcome outcome = filter.project(point, pixel_index, depth);
  if (outcome == PixelFilter::Outcome::kVisible)
    StoreNearest{keys}(pixel_index, make_depth_key(depth, index));
  if (outcome == PixelFilter::Outcome::kUndecided) [[unlikely]] {
    draw_point_exactly(view, point, index, keys);
  }
}

}  // namespace vexform::cuda
