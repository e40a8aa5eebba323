#pragma once

#include "vexform/core/resident/resident_buffer.h"
#include "vexform/kernels/common/depth_key.h"
#include "vexform/kernels/common/position_reader.h"

// One point or triangle into the z-buffer, for the host and the device.
// `plot(pixel, DepthKey)` keeps the lesser key.

namespace vexform::scalar {

template <class Plot>
VEXFORM_INLINE void draw_point(const ProjectionParams& view, const HomogeneousPixel& point,
                               std::uint32_t index, const Plot& plot) {
  const ProjectedPoint projected = project_to_pixel(view, point);
  if (!projected.visible) return;
  plot(static_cast<std::uint32_t>(projected.pixel_index),
       make_depth_key(static_cast<float>(projected.depth), index));
}

/// The share of a triangle's pixels that one of several workers takes.
struct PixelPartition {
  int first_row = 0;
  int row_step = 1;
  int first_column = 0;
  int column_step = 1;
};

/// A triangle covers a pixel if the ray through the pixel's centre touches it.
///
/// The test is that of Woop, Benthin and Wald's watertight ray casting, in homogeneous coordinates. The
/// corners are moved so that the pixel is the origin, and each edge gives a difference of two products.
/// Rounding can turn that to zero but never change its sign, and zero counts as inside, so there is no
/// crack at an edge or a corner. The same three numbers weigh the corners' depths, in perspective, so
/// the near plane clips pixel by pixel, and no new corner is ever made.
class TriangleRasterizer {
 public:
  VEXFORM_INLINE TriangleRasterizer(const ProjectionParams& view, const PositionReader& positions,
                                    const Triangle& triangle)
      : view_(view),
        a_(project_homogeneous(view, positions.read_checked(triangle[0]))),
        b_(project_homogeneous(view, positions.read_checked(triangle[1]))),
        c_(project_homogeneous(view, positions.read_checked(triangle[2]))) {
    if (!(abs(a_.depth) + abs(b_.depth) + abs(c_.depth) < kInfinity) ||
        min(min(a_.depth, b_.depth), c_.depth) > view.depth_range.max) {
      return;
    }
    ClosedInterval x = {kInfinity, -kInfinity};
    ClosedInterval y = x;
    extend_bounds(a_, b_, x, y);
    extend_bounds(b_, c_, x, y);
    extend_bounds(c_, a_, x, y);
    columns_ = find_pixel_centers(x, view.columns);
    rows_ = find_pixel_centers(y, view.rows);
  }

  /// Of the box that holds it.
  [[nodiscard]] VEXFORM_INLINE int first_row() const { return rows_.first; }
  [[nodiscard]] VEXFORM_INLINE int row_count() const { return rows_.end - rows_.first; }
  [[nodiscard]] VEXFORM_INLINE int pixel_count() const {
    return row_count() * (columns_.end - columns_.first);
  }

  template <class Plot>
  VEXFORM_INLINE void draw(std::uint32_t index, const PixelPartition& partition, const Plot& plot) const {
    for (int row = rows_.first + partition.first_row; row < rows_.end; row += partition.row_step) {
      const IndexRange covered =
          columns_.end - columns_.first > kMaxFullScanWidth ? find_covered_columns(row) : columns_;
      for (int column = covered.first + partition.first_column; column < covered.end;
           column += partition.column_step) {
        const Weights k = compute_weights(column, row);
        if (min(min(k.a, k.b), k.c) < 0 && max(max(k.a, k.b), k.c) > 0) continue;
        // Edge on, this is NaN, and is not drawn.
        const double depth =
            a_.depth + (fma(k.b, b_.depth - a_.depth, k.c * (c_.depth - a_.depth)) / (k.a + k.b + k.c));
        if (!is_between(depth, view_.depth_range)) continue;
        plot(static_cast<std::uint32_t>(compute_pixel_index(view_, column, row)),
             make_depth_key(static_cast<float>(depth), index));
      }
    }
  }

 private:
  static constexpr int kMaxFullScanWidth = 12;

  // Far more than rounding can move a corner, in pixels, or a weight, as a share of its terms.
  static constexpr double kMargin = 0x1p-10;
  static constexpr double kWeightTolerance = 0x1p-40;

  struct IndexRange {
    int first = 0;
    int end = 0;
  };

  struct Weights {
    double a, b, c;
  };

  // Widens x and y by `from`, and by where its edge to `to` crosses the near plane, as far as they are
  // in view. A crossing in the plane of the eye is infinitely far to one side, or NaN, which is skipped.
  VEXFORM_INLINE void extend_bounds(const HomogeneousPixel& from, const HomogeneousPixel& to,
                                    ClosedInterval& x, ClosedInterval& y) const {
    const auto include = [&](double px, double py, double w) {
      const double reciprocal = 1 / w;
      x = {min(x.min, px * reciprocal), max(x.max, px * reciprocal)};
      y = {min(y.min, py * reciprocal), max(y.max, py * reciprocal)};
    };
    const double near = view_.depth_range.min;
    if (from.depth >= near) include(from.x, from.y, from.w);
    if ((from.depth >= near) == (to.depth >= near)) return;
    const double t = (near - from.depth) / (to.depth - from.depth);
    const double w = fma(t, to.w - from.w, from.w);
    include(fma(t, to.x - from.x, from.x), fma(t, to.y - from.y, from.y), w > 0 ? w : 0.0);
  }

  [[nodiscard]] VEXFORM_INLINE IndexRange find_pixel_centers(const ClosedInterval& span,
                                                             const ClosedInterval& image) const {
    const double first = max(image.min, ::ceil(span.min - center() - kMargin));
    const double last = min(image.max, floor(span.max - center() + kMargin));
    return first <= last ? IndexRange{static_cast<int>(first), static_cast<int>(last) + 1} : IndexRange{};
  }

  [[nodiscard]] VEXFORM_INLINE double center() const { return 0.5 - view_.shift; }

  [[nodiscard]] VEXFORM_INLINE Weights compute_weights(int column, int row) const {
    const double x = -(column + center());
    const double y = -(row + center());
    const double ax = fma(x, a_.w, a_.x);
    const double ay = fma(y, a_.w, a_.y);
    const double bx = fma(x, b_.w, b_.x);
    const double by = fma(y, b_.w, b_.y);
    const double cx = fma(x, c_.w, c_.x);
    const double cy = fma(y, c_.w, c_.y);
    return {(bx * cy) - (by * cx), (cx * ay) - (cy * ax), (ax * by) - (ay * bx)};
  }

  // The columns of a line that can be covered, so that a long thin triangle does not cost its whole box.
  // The weights are linear along a line, and must all have one sign.
  [[nodiscard]] VEXFORM_INLINE IndexRange find_covered_columns(int row) const {
    const Weights left = compute_weights(columns_.first, row);
    const Weights right = compute_weights(columns_.end, row);
    const auto bound_magnitude = [&](const HomogeneousPixel& s) {
      return abs(s.x) + abs(s.y) + (abs(s.w) * (columns_.end + rows_.end));
    };
    ClosedInterval hull = {1, 0};
    for (int sign = -1; sign <= 1; sign += 2) {
      ClosedInterval fraction = {0, 1};
      const auto cut = [&](double at_left, double at_right, double tolerance) {
        at_left = (sign * at_left) + tolerance;
        at_right = (sign * at_right) + tolerance;
        if (at_left < 0)
          fraction.min = max(fraction.min, at_right < 0 ? 2.0 : at_left / (at_left - at_right));
        if (at_right < 0 && at_left >= 0) fraction.max = min(fraction.max, at_left / (at_left - at_right));
      };
      cut(left.a, right.a, kWeightTolerance * bound_magnitude(b_) * bound_magnitude(c_));
      cut(left.b, right.b, kWeightTolerance * bound_magnitude(c_) * bound_magnitude(a_));
      cut(left.c, right.c, kWeightTolerance * bound_magnitude(a_) * bound_magnitude(b_));
      if (fraction.min <= fraction.max) hull = {min(hull.min, fraction.min), max(hull.max, fraction.max)};
    }
    const double width = columns_.end - columns_.first;
    return {columns_.first + static_cast<int>(hull.min * width),
            columns_.first + static_cast<int>(min((hull.max * width) + 1 + kMargin, width))};
  }

  const ProjectionParams& view_;
  HomogeneousPixel a_;
  HomogeneousPixel b_;
  HomogeneousPixel c_;
  IndexRange columns_;
  IndexRange rows_;
};

}  // namespace vexform::scalar
