// The measuring arithmetic of every backend, which is always double. Included after transform_math-inl.h.

/// The accumulators of a BoundsAndCounts.
struct LaneBoundsAndCounts {
  LaneBounds<double> bounds;
  Lanes<double> radius_squared;
  std::uint64_t points, non_finite, no_image;

  static VEXFORM_LANES LaneBoundsAndCounts empty() {
    return {LaneBounds<double>::empty(), splat(0.0), 0, 0, 0};
  }

  [[nodiscard]] VEXFORM_LANES BoundsAndCounts reduce_lanes() const {
    return {points, non_finite, no_image, bounds.reduce_lanes(), reduce_max(radius_squared)};
  }
};

VEXFORM_LANES TransformedPoint<double> transform_for_measurement(const TransformParams& params, Role role,
                                                                 const Vector<double>& p) {
  return apply_matrix(params, role, p, params.projective || role == Role::kXyzw, true);
}

/// Adds the transformed `p` to `totals`, and returns it. Returns zero for a point that is not measured.
template <class Totals>
VEXFORM_LANES Vector<double> measure_position(const TransformParams& params, Role role,
                                              const Vector<double>& p, Totals& totals) {
  const TransformedPoint<double> result = transform_for_measurement(params, role, p);
  // A non-finite position has a non-finite result.
  const Mask<double> measured = mask_and(result.exists, is_xyz_below(result.point));
  Vector<double> point = result.point;
  totals.points += count_true(measured);
  if (all_true(measured)) {
    totals.bounds.include(point, mask_true<double>());
  } else {
    totals.bounds.include(point, measured);
    totals.non_finite += count_true(mask_not(is_finite(p)));
    totals.no_image += count_true(mask_and(is_finite(p), mask_not(measured)));
    point = select_vector(measured, point, splat_vector(0.0));
  }
  totals.radius_squared = max(totals.radius_squared, dot(point, point));
  return point;
}

/// An error-free running sum in two doubles.
struct LaneSum {
  Lanes<double> high;
  Lanes<double> low;

  /// Knuth's TwoSum: adds `value` to `sum`, and returns the exact rounding error.
  static VEXFORM_LANES Lanes<double> add_exactly(Lanes<double>& sum, Lanes<double> value) {
    const Lanes<double> previous = sum;
    sum = previous + value;
    const Lanes<double> added = sum - previous;
    return (previous - (sum - added)) + (value - added);
  }

  /// Returns the remainder that the two doubles cannot hold, which is zero for most data. A value of 2^900 or
  /// more is returned unchanged, because a sum of such values could overflow.
  VEXFORM_LANES Lanes<double> add(Lanes<double> value) {
    const Mask<double> in_range = is_magnitude_below(value, 0x1p900);
    const Lanes<double> remainder = add_exactly(low, add_exactly(high, select(in_range, value, splat(0.0))));
    return select(in_range, remainder, value);
  }
};
