// Transforms one attribute of one tile, with arithmetic in T. Included once for each target, by simd.cpp.
// `count` is a multiple of kGroup, and at most kTileRecords.

/// The state that a transform carries from tile to tile.
template <class T>
struct TransformLoopState {
  LaneStats<T> stats;
  PendingCacheLines* pending_lines;
  bool expects_special_values;   ///< The previous tile had non-finite or unprojectable positions.
  PlaneOffsets inputs, outputs;  ///< Of this tile, for a planar attribute.
};

/// Accumulates bounds in the stored type, which for float is half the work of double. It also detects a
/// non-finite value in the first `kCheckedCount` components.
template <class Stored, std::size_t kCheckedCount>
struct BoundsObserver {
  LaneBounds<Stored> bounds;
  Lanes<Stored> checksum;

  static HWY_INLINE BoundsObserver empty() { return {LaneBounds<Stored>::empty(), splat<Stored>(0)}; }

  HWY_INLINE void include(const Vector<Stored>& v) {
    auto& [low, high] = bounds;
    low = {min(low.x, v.x), min(low.y, v.y), min(low.z, v.z), low.w};
    high = {max(high.x, v.x), max(high.y, v.y), max(high.z, v.z), high.w};
    if constexpr (kCheckedCount == 1) checksum = checksum + v.x;
    if constexpr (kCheckedCount == 4) checksum = checksum + ((v.x + v.y) + (v.z + v.w));
  }

  /// Also false if the checksum overflows, which only selects the slower path.
  [[nodiscard]] HWY_INLINE bool is_finite() const {
    return all_true(
        hn::IsFinite(checksum + ((bounds.high.y - bounds.low.y) + (bounds.high.z - bounds.low.z))));
  }

  template <class T>
  HWY_INLINE void add_to(LaneBounds<T>& total) const {
    Columns<Stored, 3> corners;
    corners.set_vector(0, bounds.low);
    corners.set_vector(kLaneCount<Stored>, bounds.high);
    for (std::size_t i = 0; i < kLaneCount<Stored>; i += kLaneCount<T>) {
      total.merge({corners.template get_vector<T>(i), corners.template get_vector<T>(kLaneCount<Stored> + i)},
                  mask_true<T>());
    }
  }
};

/// Applies the matrix without checking the results, and passes each vector of them to `store(index,
/// Vector<T>)`. Returns whether every input is a point that has an image.
template <Role kRole, bool kProjective, class From, class Out, class T, class In, std::size_t N, class Store>
HWY_INLINE bool transform_positions_unchecked(const BasicTransformParams<T>& shared_params,
                                              const Columns<In, N>& in, StridedPointer input,
                                              std::size_t count, PendingCacheLines& pending_lines,
                                              const Store& store) {
  MemoryInterleaver interleaver{input, pending_lines};
  BasicTransformParams<T> params = shared_params;  // A local copy cannot alias the stores.
  params.projective = kProjective;
  Mask<T> valid = mask_true<T>();
  for (std::size_t i = 0; i < count; i += kLaneCount<T>) {
    interleaver.step<T, std::is_same_v<From, PackedXyzAccess> ? 4 : 2>(i);
    const Vector<T> p = in.template get_vector<T>(i);
    const TransformedPoint<T> result =
        apply_matrix(params, kRole, p, needs_divide(params, kRole), sizeof(Out) == 8);
    if constexpr (kProjective || kRole == Role::kXyzw)
      valid = mask_and(valid, mask_and(result.exists, is_point(kRole, p)));
    store(i, result.point);
  }
  pending_lines = interleaver.pending_lines;
  return all_true(valid);
}

template <Role kRole, class T, class In, class Out, std::size_t N>
HWY_NOINLINE HWY_FLATTEN void transform_positions_checked(const BasicTransformParams<T>& shared_params,
                                                          const Columns<In, N>& in, Columns<Out, N>& out,
                                                          StridedPointer input, std::size_t count,
                                                          TransformLoopState<T>& state) {
  BasicTransformParams<T> params = shared_params;
  params.integer_output = false;
  LaneStats<T> stats = state.stats;
  MemoryInterleaver interleaver{input, *state.pending_lines};
  for (std::size_t i = 0; i < count; i += kLaneCount<T>) {
    interleaver.step<T>(i);
    out.set_vector(i,
                   transform_position(params, kRole, in.template get_vector<T>(i), sizeof(Out) == 8, stats));
  }
  state.expects_special_values =
      stats.non_finite != state.stats.non_finite || stats.no_image != state.stats.no_image;
  state.stats = stats;
  *state.pending_lines = interleaver.pending_lines;
}

/// Transforms a floating-point attribute that has SIMD loads and stores.
///
/// If every position of a tile has a finite image, transform_position reduces to apply_matrix and the bounds.
/// That path runs first, and a tile for which it fails is recomputed from its input columns.
template <class T, Role kRole, class From, class To>
HWY_FLATTEN void transform_tile_directly(const BasicTransformParams<T>& params, StridedPointer input,
                                         StridedPointer output, std::size_t count,
                                         TransformLoopState<T>& state) {
  using In = typename From::Stored;
  using Out = typename To::Stored;
  Columns<In, components_of(kRole)> in;
  Columns<Out, components_of(kRole)> out;
  if constexpr (is_position(kRole)) {
    const auto input_bounds =
        gather(make_access<From>(input, state.inputs), count, in, BoundsObserver<In, 0>::empty());
    // Under an affine transform, a non-finite xyz input makes x non-finite, and an overflow shows in the
    // bounds.
    const auto try_unchecked = [&](auto projective) HWY_ATTR {
      constexpr std::size_t kCheckedCount = projective() || kRole == Role::kXyzw ? 4 : 1;
      auto output_bounds = BoundsObserver<Out, kCheckedCount>::empty();
      const To destination = make_access<To>(output, state.outputs);
      // Float results need no conversion, so they skip the output columns.
      constexpr bool kStoresDirectly = std::is_same_v<T, float>;
      const auto store = [&](std::size_t i, const Vector<T>& point) HWY_ATTR {
        if constexpr (kStoresDirectly) {
          output_bounds.include(point);
          destination.store(i, point);
        } else {
          out.set_vector(i, point);
        }
      };
      if (!transform_positions_unchecked<kRole, projective(), From, Out>(params, in, input, count,
                                                                         *state.pending_lines, store))
        return false;
      if constexpr (!kStoresDirectly) output_bounds = scatter(out, count, destination, output_bounds);
      if (!output_bounds.is_finite()) return false;
      input_bounds.add_to(state.stats.input_bounds);
      output_bounds.add_to(state.stats.output_bounds);
      return true;
    };
    if (!state.expects_special_values &&
        (params.projective ? try_unchecked(std::true_type()) : try_unchecked(std::false_type())))
      return;
    transform_positions_checked<kRole>(params, in, out, input, count, state);
  } else {
    gather(make_access<From>(input, state.inputs), count, in);
    const BasicTransformParams<T> local_params = params;
    MemoryInterleaver interleaver{input, *state.pending_lines};
    for (std::size_t i = 0; i < count; i += kLaneCount<T>) {
      interleaver.step<T>(i);
      out.set_vector(i, transform_vector(local_params, kRole, in.template get_vector<T>(i), nullptr,
                                         sizeof(Out) == 8, state.stats));
    }
    *state.pending_lines = interleaver.pending_lines;
  }
  scatter(out, count, make_access<To>(output, state.outputs));
}

/// Transforms any decoded attribute in place. `base_points` holds the positions if the transform is
/// projective.
template <class T>
HWY_FLATTEN void transform_columns(const BasicTransformParams<T>& params, const Layout& layout,
                                   const Attribute& attribute, Columns<T, kMaxComponents>& columns,
                                   const Columns<T, kMaxComponents>& base_points, std::size_t count,
                                   LaneStats<T>& shared_stats) {
  const Role role = attribute.role;
  const std::size_t component_count = attribute.components();
  const bool full_precision = scalar::needs_full_precision(attribute);
  LaneStats<T> stats = shared_stats;
  for (std::size_t i = 0; i < count; i += kLaneCount<T>) {
    if (role == Role::kLinear) {
      ComponentVector<T> components;
      for (std::size_t c = 0; c < kMaxComponents; ++c)
        components.values[c] = columns.template get<T>(c < component_count ? c : 0, i);
      components = apply_linear_map(params, &layout.maps()[attribute.map_start], component_count, components,
                                    full_precision, stats);
      for (std::size_t c = 0; c < kMaxComponents; ++c) columns.template set<T>(c, i, components.values[c]);
      continue;
    }
    const Vector<T> input = columns.template get_vector<T>(i, component_count);
    if (is_position(role)) {
      columns.set_vector(i, transform_position(params, role, input, full_precision, stats));
    } else if (params.projective) {
      const Role position_role = layout.position()->role;
      const BasePoint<T> base = make_base_point(
          params, position_role, base_points.template get_vector<T>(i, components_of(position_role)));
      columns.set_vector(i, transform_vector(params, role, input, &base, full_precision, stats));
    } else {
      columns.set_vector(i, transform_vector(params, role, input, nullptr, full_precision, stats));
    }
  }
  shared_stats = stats;
}
