#pragma once

#include "vexform/core/resident/region.h"
#include "vexform/kernels/common/transform_params.h"

// The values that culling and the z-buffer read. Trivially copyable, for use as kernel parameters.

namespace vexform {

struct ClosedInterval {
  double min = 0;
  double max = 0;
};

/// A Region under a transform.
struct CullParams {
  TransformParams transform;
  std::array<ClosedInterval, 3> box;
  bool has_volume = false;
  Matrix sides{};
  Vec4 depth{};
  ClosedInterval depth_range;

  /// Throws Cause::kBadArgument if `region` is invalid, and Cause::kBadChain if it needs a missing camera.
  CullParams(const Transform& chain, const Region& region);
};

/// A camera and its image.
struct ProjectionParams {
  Vec4 x, y, w;  ///< Matrix rows that give pixel coordinates, before the divide.
  Vec4 depth;
  ClosedInterval depth_range;
  double shift;              ///< See pixel_shift.
  ClosedInterval visible_x;  ///< The x coordinates that project into the image.
  ClosedInterval visible_y;  ///< The y coordinates that project into the image.
  ClosedInterval columns;    ///< The columns that are in both the image and the view volume.
  ClosedInterval rows;       ///< The rows that are in both, counted in the direction of y.
  double origin;             ///< The pixel index of column 0 in row 0.
  double row_stride;         ///< The image width, negated if y points up.
  std::size_t pixel_count;
  float background_depth;

  /// Throws Cause::kBadChain unless `transform` has a camera that defines a depth.
  ProjectionParams(const Transform& transform, const Canvas& canvas);
};

}  // namespace vexform
