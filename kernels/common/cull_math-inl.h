// The containment test of culling, and the projection of points to pixels. Included after
// transform_math-inl.h. Every comparison is false for a non-finite position.

VEXFORM_LANES Mask<double> is_between(Lanes<double> value, const ClosedInterval& interval) {
  return mask_and(is_less_equal(splat(interval.min), value), is_less_equal(value, splat(interval.max)));
}

VEXFORM_LANES Lanes<double> dot_with_point(const Vec4& row, const Vector<double>& point) {
  return multiply_row(row, point, Role::kXyz);
}

VEXFORM_LANES Mask<double> is_inside(const CullParams& params, const Vector<double>& point) {
  const TransformedPoint<double> result =
      apply_matrix(params.transform, Role::kXyz, point, params.transform.projective, true);
  const Vector<double>& q = result.point;
  Mask<double> inside = mask_and(mask_and(result.exists, is_between(q.x, params.box[0])),
                                 mask_and(is_between(q.y, params.box[1]), is_between(q.z, params.box[2])));
  if (!params.has_volume) return inside;
  for (const Vec4& side : params.sides)
    inside = mask_and(inside, is_less_equal(splat(0.0), dot_with_point(side, point)));
  return mask_and(inside, is_between(dot_with_point(params.depth, point), params.depth_range));
}

/// A point in homogeneous pixel coordinates, and its depth.
struct HomogeneousPixel {
  Lanes<double> x, y, w, depth;
};

VEXFORM_LANES HomogeneousPixel project_homogeneous(const ProjectionParams& view,
                                                   const Vector<double>& point) {
  return {dot_with_point(view.x, point), dot_with_point(view.y, point), dot_with_point(view.w, point),
          dot_with_point(view.depth, point)};
}

VEXFORM_LANES Lanes<double> compute_pixel_index(const ProjectionParams& view, Lanes<double> column,
                                                Lanes<double> row) {
  return fma(row, splat(view.row_stride), column + splat(view.origin));
}

VEXFORM_LANES Lanes<double> clamp_to_pixel(Lanes<double> coordinate, double shift,
                                           const ClosedInterval& pixels) {
  return max(min(floor(coordinate + splat(shift)), splat(pixels.max)), splat(pixels.min));
}

struct ProjectedPoint {
  Lanes<double> pixel_index;
  Lanes<double> depth;
  Mask<double> visible;
};

VEXFORM_LANES ProjectedPoint project_to_pixel(const ProjectionParams& view, const HomogeneousPixel& point) {
  const Lanes<double> x = point.x / point.w;
  const Lanes<double> y = point.y / point.w;
  return {compute_pixel_index(view, clamp_to_pixel(x, view.shift, view.columns),
                              clamp_to_pixel(y, view.shift, view.rows)),
          point.depth,
          mask_and(mask_and(is_between(x, view.visible_x), is_between(y, view.visible_y)),
                   is_between(point.depth, view.depth_range))};
}
