// The transform arithmetic of every backend, and the only copy of it. T is the arithmetic type, float or
// double.
//
// The file is included once for scalars (host and device) and once for each SIMD target, inside a namespace
// that defines Lanes<T>, Mask<T>, VEXFORM_LANES and the operations listed in scalar_lanes.h. Every rounding
// is explicit, so all of them give the same bits.
//
// A branch on `all_true` only skips work. It never changes a lane's result.

/// A role that lacks z or w has z = 0 and w = 1.
template <class T>
struct Vector {
  Lanes<T> x, y, z, w;
};

template <class T>
VEXFORM_LANES Vector<T> splat_vector(T value) {
  return {splat(value), splat(value), splat(value), splat(value)};
}

template <class T>
VEXFORM_LANES Vector<T> select_vector(Mask<T> mask, const Vector<T>& if_true, const Vector<T>& if_false) {
  return {select(mask, if_true.x, if_false.x), select(mask, if_true.y, if_false.y),
          select(mask, if_true.z, if_false.z), select(mask, if_true.w, if_false.w)};
}

template <class T>
VEXFORM_LANES Vector<T> make_nan_vector() {
  return splat_vector(std::numeric_limits<T>::quiet_NaN());
}

template <class T>
VEXFORM_LANES Mask<T> is_magnitude_below(Lanes<T> value, T limit = std::numeric_limits<T>::infinity()) {
  return is_less(abs(value), splat(limit));
}

template <class T>
VEXFORM_LANES Mask<T> is_xyz_below(const Vector<T>& v, T limit = std::numeric_limits<T>::infinity()) {
  return mask_and(mask_and(is_magnitude_below(v.x, limit), is_magnitude_below(v.y, limit)),
                  is_magnitude_below(v.z, limit));
}

template <class T>
VEXFORM_LANES Mask<T> is_finite(const Vector<T>& v) {
  return mask_and(is_xyz_below(v), is_magnitude_below<T>(v.w));
}

template <class T>
VEXFORM_LANES Mask<T> is_within(Lanes<T> value, const OpenInterval<T>& range) {
  return mask_and(is_less(splat(range.low), value), is_less(value, splat(range.high)));
}

template <class T>
VEXFORM_LANES Lanes<T> dot(const std::array<T, 4>& row, const Vector<T>& v, Lanes<T> addend) {
  return fma(splat(row[2]), v.z, fma(splat(row[1]), v.y, fma(splat(row[0]), v.x, addend)));
}

template <class T>
VEXFORM_LANES Lanes<T> dot(const Vector<T>& a, const Vector<T>& b) {
  return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}

/// Returns xyz / w. `full_precision` is false if the result will be stored as float32. Double arithmetic then
/// multiplies by one reciprocal, whose extra error is far below a float32's ulp.
template <class T>
VEXFORM_LANES Vector<T> divide_by_w(const Vector<T>& v, Lanes<T> w, bool full_precision) {
  if (full_precision || std::is_same_v<T, float>) return {v.x / w, v.y / w, v.z / w, splat<T>(1)};
  const Lanes<T> reciprocal = splat<T>(1) / w;
  return {v.x * reciprocal, v.y * reciprocal, v.z * reciprocal, splat<T>(1)};
}

/// Scales `v` to unit length. A zero vector stays zero.
template <class T>
VEXFORM_LANES Vector<T> normalize_vector(Vector<T> v, bool full_precision) {
  // A squared length outside 1 / kMaxSquare to kMaxSquare may have overflowed or underflowed.
  constexpr T kMaxSquare = static_cast<T>(std::is_same_v<T, float> ? 0x1p100 : 0x1p900);
  constexpr T kRescale = static_cast<T>(std::is_same_v<T, float> ? 0x1p90 : 0x1p600);
  Lanes<T> length = dot(v, v);
  if (all_true(is_within<T>(length, {1 / kMaxSquare, kMaxSquare}))) [[likely]] {
    length = sqrt(length);
  } else {
    const Lanes<T> factor = select(
        is_less(length, splat(kMaxSquare)),
        select(is_less(splat(1 / kMaxSquare), length), splat<T>(1), splat(kRescale)), splat(1 / kRescale));
    v = {v.x * factor, v.y * factor, v.z * factor, v.w};
    length = sqrt(dot(v, v));
    length = select(is_equal(length, splat<T>(0)), splat<T>(1), length);
  }
  return divide_by_w(v, length, full_precision);
}

/// The bounds of the points that each lane has seen.
template <class T>
struct LaneBounds {
  Vector<T> low;
  Vector<T> high;

  static VEXFORM_LANES LaneBounds empty() {
    return {splat_vector(std::numeric_limits<T>::infinity()),
            splat_vector(-std::numeric_limits<T>::infinity())};
  }

  VEXFORM_LANES void merge(const LaneBounds& other, Mask<T> mask) {
    low = select_vector<T>(
        mask, {min(low.x, other.low.x), min(low.y, other.low.y), min(low.z, other.low.z), low.w}, low);
    high = select_vector<T>(
        mask, {max(high.x, other.high.x), max(high.y, other.high.y), max(high.z, other.high.z), high.w},
        high);
  }

  VEXFORM_LANES void include(const Vector<T>& v, Mask<T> mask) { merge({v, v}, mask); }

  [[nodiscard]] VEXFORM_LANES Bounds reduce_lanes() const {
    return {{reduce_min(low.x), reduce_min(low.y), reduce_min(low.z)},
            {reduce_max(high.x), reduce_max(high.y), reduce_max(high.z)}};
  }
};

/// The accumulators of a TransformStats. The functions below accept any type with these members.
template <class T>
struct LaneStats {
  LaneBounds<T> input_bounds;
  LaneBounds<T> output_bounds;
  std::uint64_t non_finite, no_image, overflowed, fractional;

  static VEXFORM_LANES LaneStats empty() {
    return {LaneBounds<T>::empty(), LaneBounds<T>::empty(), 0, 0, 0, 0};
  }

  [[nodiscard]] VEXFORM_LANES TransformStats reduce_lanes() const {
    return {0,
            non_finite,
            no_image,
            overflowed,
            fractional,
            input_bounds.reduce_lanes(),
            output_bounds.reduce_lanes()};
  }
};

/// Returns the lanes that store their result: those in which it `fits`, or all under kSaturate.
template <class T>
VEXFORM_LANES Mask<T> apply_overflow_policy(const BasicTransformParams<T>& params, Mask<T> fits) {
  return params.overflow_policy == OverflowPolicy::kSaturate ? mask_true<T>() : fits;
}

// Positions

template <class T>
struct TransformedPoint {
  Vector<T> point;
  Lanes<T> w;      ///< Before the divide.
  Mask<T> exists;  ///< False if w = 0 or the point is behind the camera. Unspecified for a non-finite input.
};

template <class T>
VEXFORM_LANES Lanes<T> multiply_row(const std::array<T, 4>& row, const Vector<T>& p, Role role) {
  return dot(row, p, role == Role::kXyzw ? splat(row[3]) * p.w : splat(row[3]));
}

/// Whether a transformed position is divided by its w.
VEXFORM_LANES bool needs_divide(const TransformFlags& flags, Role role) {
  return role == Role::kXyzw ? flags.divide : flags.projective;
}

template <class T>
VEXFORM_LANES TransformedPoint<T> apply_matrix(const BasicTransformParams<T>& params, Role role,
                                               const Vector<T>& p, bool divide, bool full_precision) {
  const auto zero = splat<T>(0);
  const Lanes<T> w = params.projective ? multiply_row(params.matrix[3], p, role) : p.w;
  const Vector<T> product = {multiply_row(params.matrix[0], p, role), multiply_row(params.matrix[1], p, role),
                             multiply_row(params.matrix[2], p, role), w};
  if (!divide) return {product, w, mask_true<T>()};
  Mask<T> exists = is_less(zero, w);
  if (params.behind_camera_test != BehindCameraTest::kByW || role == Role::kXyzw) {
    exists = mask_not(is_equal(w, zero));
    if (params.behind_camera_test != BehindCameraTest::kNone) {
      Lanes<T> depth = multiply_row(params.depth, p, role);
      if (role == Role::kXyzw)
        depth = select(is_less(p.w, zero), zero - depth, depth);  // -p is the same point.
      exists = mask_and(exists, is_less(zero, depth));
    }
  }
  return {divide_by_w(product, w, full_precision), w, exists};
}

/// Returns the Cartesian point of a position. It is not finite for a homogeneous position with w = 0.
template <class T>
VEXFORM_LANES Vector<T> to_cartesian(Role role, const Vector<T>& p) {
  return role == Role::kXyzw ? divide_by_w(p, p.w, true) : p;
}

/// Whether a position counts towards bounds. A homogeneous position with w = 0 is a vector, and does not.
template <class T>
VEXFORM_LANES Mask<T> is_point(Role role, const Vector<T>& p) {
  return role == Role::kXyzw ? mask_not(is_equal(p.w, splat<T>(0))) : mask_true<T>();
}

template <class T, class Stats>
VEXFORM_LANES Vector<T> transform_position(const BasicTransformParams<T>& params, Role role,
                                           const Vector<T>& p, bool full_precision, Stats& stats) {
  const TransformedPoint<T> result =
      apply_matrix(params, role, p, needs_divide(params, role), full_precision);
  const Vector<T>& q = result.point;
  Mask<T> fits = mask_and(is_within(q.x, params.output_range[0]), is_within(q.y, params.output_range[1]));
  if (role != Role::kXy) fits = mask_and(fits, is_within(q.z, params.output_range[2]));
  if (role == Role::kXyzw) fits = mask_and(fits, is_within(q.w, params.output_range[3]));
  const Mask<T> finite = is_finite(p);
  const Mask<T> unprojectable = mask_and(finite, mask_not(result.exists));
  const Mask<T> projectable = mask_and(finite, result.exists);
  const Mask<T> valid = mask_and(projectable, fits);

  stats.input_bounds.include(p, mask_and(valid, is_point(role, p)));
  stats.output_bounds.include(q, mask_and(valid, is_point(role, p)));
  if (params.integer_output) {
    const Mask<T> integral =
        mask_and(mask_and(is_equal(round_to_even(q.x), q.x), is_equal(round_to_even(q.y), q.y)),
                 mask_and(is_equal(round_to_even(q.z), q.z), is_equal(round_to_even(q.w), q.w)));
    stats.fractional += count_true(mask_and(valid, mask_not(integral)));
  }
  if (all_true(valid)) return q;
  stats.non_finite += count_true(mask_not(finite));
  stats.no_image += count_true(unprojectable);
  stats.overflowed += count_true(mask_and(projectable, mask_not(fits)));
  return select_vector(mask_and(projectable, apply_overflow_policy(params, fits)), q,
                       select_vector(unprojectable, make_nan_vector<T>(), p));
}

// Directions, normals and tangents

template <class T, std::size_t kRowCount>
VEXFORM_LANES Vector<T> multiply_linear_part(const std::array<std::array<T, 4>, kRowCount>& rows,
                                             const Vector<T>& v) {
  return {dot(rows[0], v, splat<T>(0)), dot(rows[1], v, splat<T>(0)), dot(rows[2], v, splat<T>(0)), v.w};
}

/// The position at which a vector is transformed. Only a projective transform depends on it.
template <class T>
struct BasePoint {
  Vector<T> point;
  TransformedPoint<T> transformed;
};

template <class T>
VEXFORM_LANES BasePoint<T> make_base_point(const BasicTransformParams<T>& params, Role role,
                                           const Vector<T>& position) {
  const Vector<T> point = to_cartesian(role, position);
  return {point, apply_matrix(params, Role::kXyz, point, true, true)};
}

/// Returns (A t - p' (c . t)) / w, where c is the xyz of the bottom row.
template <class T>
VEXFORM_LANES Vector<T> transform_direction_projective(const BasicTransformParams<T>& params,
                                                       const Vector<T>& t, const BasePoint<T>& base) {
  const Vector<T> linear = multiply_linear_part(params.matrix, t);
  const Lanes<T> factor = splat<T>(0) - dot(params.matrix[3], t, splat<T>(0));
  const Vector<T>& q = base.transformed.point;
  return divide_by_w<T>(
      {fma(q.x, factor, linear.x), fma(q.y, factor, linear.y), fma(q.z, factor, linear.z), t.w},
      base.transformed.w, true);
}

/// Returns sign(w) times the xyz of M^-T (n, -n . p), which is the transformed tangent plane.
template <class T>
VEXFORM_LANES Vector<T> transform_normal_projective(const BasicTransformParams<T>& params, const Vector<T>& n,
                                                    const BasePoint<T>& base) {
  const Vector<T> plane = {n.x, n.y, n.z, splat<T>(0) - dot(n, base.point)};
  const Lanes<T> sign = select(is_less(base.transformed.w, splat<T>(0)), splat<T>(-1), splat<T>(1));
  return {sign * multiply_row(params.normal_rows[0], plane, Role::kXyzw),
          sign * multiply_row(params.normal_rows[1], plane, Role::kXyzw),
          sign * multiply_row(params.normal_rows[2], plane, Role::kXyzw), n.w};
}

/// Returns the smallest magnitude that a floating-point output cannot store.
template <class T>
VEXFORM_LANES T get_magnitude_limit(bool full_precision) {
  return full_precision || std::is_same_v<T, float> ? std::numeric_limits<T>::infinity()
                                                    : static_cast<T>(kFloat32Limit);
}

/// `base` is null unless the transform is projective.
template <class T, class Stats>
VEXFORM_LANES Vector<T> transform_vector(const BasicTransformParams<T>& params, Role role, const Vector<T>& v,
                                         const std::type_identity_t<BasePoint<T>>* base, bool full_precision,
                                         Stats& stats) {
  Vector<T> result = v;
  if (role == Role::kNormal) {
    result = base != nullptr ? transform_normal_projective(params, v, *base)
                             : multiply_linear_part(params.normal_rows, v);
  } else {
    result = base != nullptr ? transform_direction_projective(params, v, *base)
                             : multiply_linear_part(params.matrix, v);
  }
  if (role != Role::kDirection) result = normalize_vector(result, full_precision);
  result.w = params.mirrors ? splat<T>(0) - v.w : v.w;

  const Mask<T> fits =
      is_xyz_below(result, get_magnitude_limit<T>(full_precision || role != Role::kDirection));
  if (base == nullptr && all_true(fits)) return result;
  const Mask<T> finite =
      base != nullptr ? mask_and(is_xyz_below(v), is_finite(base->point)) : is_xyz_below(v);
  const Mask<T> exists = base != nullptr ? base->transformed.exists : mask_true<T>();
  stats.overflowed += count_true(mask_and(mask_and(finite, exists), mask_not(fits)));
  result = select_vector(apply_overflow_policy(params, fits), result, v);
  return select_vector(finite, select_vector(exists, result, make_nan_vector<T>()), v);
}

// Linear maps

template <class T>
struct ComponentVector {
  Lanes<T> values[kMaxComponents];  // NOLINT(*-avoid-c-arrays): std::array drops a vector type's attributes
};

/// `map` is an `order` by `order` matrix. The loops have a fixed length, so that the values stay in
/// registers.
template <class T, class Stats>
VEXFORM_LANES ComponentVector<T> apply_linear_map(const BasicTransformParams<T>& params, const double* map,
                                                  std::size_t order, const ComponentVector<T>& input,
                                                  bool full_precision, Stats& stats) {
  ComponentVector<T> output = input;
  Mask<T> finite = mask_true<T>();
  Mask<T> fits = mask_true<T>();
  for (std::size_t r = 0; r < kMaxComponents; ++r) {
    if (r >= order) continue;
    output.values[r] = splat(static_cast<T>(map[r * order])) * input.values[0];
    for (std::size_t c = 1; c < kMaxComponents; ++c) {
      if (c < order)
        output.values[r] =
            fma(splat(static_cast<T>(map[(r * order) + c])), input.values[c], output.values[r]);
    }
    finite = mask_and(finite, is_magnitude_below<T>(input.values[r]));
    fits = mask_and(fits, is_magnitude_below(output.values[r], get_magnitude_limit<T>(full_precision)));
  }
  stats.overflowed += count_true(mask_and(finite, mask_not(fits)));
  const Mask<T> stored = mask_and(finite, apply_overflow_policy(params, fits));
  for (std::size_t r = 0; r < kMaxComponents; ++r)
    output.values[r] = select(stored, output.values[r], input.values[r]);
  return output;
}
