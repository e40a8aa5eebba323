// Measures a chunk tile by tile. Included once for each target, by simd.cpp.

/// Loads one tile of a position into columns, and calls `visitor(columns, input)`. FloatAccess reads packed
/// float32.
template <Role kRole, template <class, std::size_t> class FloatAccess, class Visitor>
HWY_INLINE void visit_position_tile(const Layout& layout, const Attribute& attribute,
                                    const scalar::RecordAddress& first, std::size_t count,
                                    const Visitor& visitor) {
  constexpr std::size_t kComponentCount = components_of(kRole);
  const StridedPointer input = locate_input(first, attribute);
  const bool native = scalar::is_native(attribute.input, kComponentCount);
  prefetch_pages(input.base, count, input.stride);
  if (native && attribute.input.encoding.type == Scalar::kFloat32) {
    Columns<float, kComponentCount> columns;
    is_packed(attribute, attribute.input, layout.input_strides())
        ? gather(FloatAccess<float, kComponentCount>{input}, count, columns)
        : gather(Strided<float, kComponentCount>{input}, count, columns);
    visitor(columns, input);
  } else {
    Columns<double, kComponentCount> columns;
    if (native) {
      gather(Strided<double, kComponentCount>{input}, count, columns);
    } else {
      decode_columns(attribute, first, count, columns);
    }
    visitor(columns, input);
  }
}

/// The accumulators of one measurement.
struct MeasureLoopState {
  LaneBoundsAndCounts totals;
  LaneSum sum_x, sum_y, sum_z;
  Measurement* result;
  Centroid centroid;

  static HWY_INLINE MeasureLoopState empty(Measurement* result, Centroid centroid) {
    const LaneSum zero = {splat(0.0), splat(0.0)};
    return {LaneBoundsAndCounts::empty(), zero, zero, zero, result, centroid};
  }

  /// Adds every lane of each argument to the ExactSum of its axis.
  HWY_NOINLINE void add_to_exact_sums(Lanes<double> x, Lanes<double> y, Lanes<double> z) const {
    Columns<double, 3> columns;
    columns.set_vector<double>(0, {x, y, z, z});
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::size_t lane = 0; lane < kLaneCount<double>; ++lane)
        result->sums[axis].add(columns.values[axis][lane]);
    }
  }

  /// If every result is finite, measure_position reduces to the matrix product, the bounds and the radius.
  /// Returns whether that was so. `points` is written only if kStorePoints.
  template <Role kRole, bool kStorePoints, class Stored, std::size_t N>
  HWY_INLINE bool try_add_finite(const TransformParams& shared_params, const Columns<Stored, N>& columns,
                                 Columns<double, 3>& points, StridedPointer input, std::size_t count) {
    TransformParams params = shared_params;
    params.projective = false;
    LaneBoundsAndCounts local = totals;
    Lanes<double> checksum = splat(0.0);
    MemoryInterleaver interleaver{input, {}};
    for (std::size_t i = 0; i < count; i += kLaneCount<double>) {
      interleaver.step<double>(i);
      const Vector<double> point =
          transform_for_measurement(params, kRole, columns.template get_vector<double>(i)).point;
      const Lanes<double> square = dot(point, point);
      local.bounds.include(point, mask_true<double>());
      local.radius_squared = max(local.radius_squared, square);
      checksum = checksum + square;
      if constexpr (kStorePoints) points.set_vector(i, point);
    }
    if (!all_true(checksum < splat(kInfinity))) return false;
    totals = local;
    totals.points += count;
    return true;
  }

  template <Role kRole, class Stored, std::size_t N>
  HWY_FLATTEN void add_tile(const TransformParams& shared_params, const Columns<Stored, N>& columns,
                            StridedPointer input, std::size_t count) {
    Columns<double, 3> points;
    const bool added = kRole == Role::kXyz && !shared_params.projective &&
                       (centroid == Centroid::kSkip
                            ? try_add_finite<kRole, false>(shared_params, columns, points, input, count)
                            : try_add_finite<kRole, true>(shared_params, columns, points, input, count));
    if (!added) {
      const TransformParams params = shared_params;
      LaneBoundsAndCounts local = totals;
      MemoryInterleaver interleaver{input, {}};
      for (std::size_t i = 0; i < count; i += kLaneCount<double>) {
        interleaver.step<double>(i);
        points.set_vector(i, measure_position(params, kRole, columns.template get_vector<double>(i), local));
      }
      totals = local;
    }
    if (centroid == Centroid::kCompute) add_to_sums(points, count);
  }

  HWY_INLINE void add_to_sums(const Columns<double, 3>& points, std::size_t count) {
    LaneSum x = sum_x;
    LaneSum y = sum_y;
    LaneSum z = sum_z;
    const Lanes<double> zero = splat(0.0);
    for (std::size_t i = 0; i < count; i += kLaneCount<double>) {
      const Vector<double> point = points.get_vector<double>(i);
      const Vector<double> remainder = {x.add(point.x), y.add(point.y), z.add(point.z), zero};
      if (!all_true(mask_and(mask_and(remainder.x == zero, remainder.y == zero), remainder.z == zero)))
        add_to_exact_sums(remainder.x, remainder.y, remainder.z);
    }
    sum_x = x;
    sum_y = y;
    sum_z = z;
  }

  HWY_INLINE void finish() const {
    if (centroid == Centroid::kCompute) {
      add_to_exact_sums(sum_x.high, sum_y.high, sum_z.high);
      add_to_exact_sums(sum_x.low, sum_y.low, sum_z.low);
    }
    result->BoundsAndCounts::merge(totals.reduce_lanes());
  }
};

template <Role kRole>
void measure_tile(std::span<const TransformParams> transforms, const Layout& layout,
                  const Attribute& attribute, const scalar::RecordAddress& first, std::size_t count,
                  MeasureLoopState* states) {
  visit_position_tile<kRole, PackedInAnyOrder>(
      layout, attribute, first, count, [&](const auto& columns, StridedPointer input) HWY_ATTR {
        for (std::size_t i = 0; i < transforms.size(); ++i)
          states[i].add_tile<kRole>(transforms[i], columns, input, count);
      });
}

/// Returns the number of records that it measured, which is `chunk.count` rounded down to a multiple of
/// kGroup.
std::uint64_t measure_groups(std::span<const TransformParams> transforms, const Layout& layout,
                             const Chunk& chunk, Centroid centroid, Measurement* results) {
  const scalar::ChunkPointers arrays(layout, chunk);
  const std::uint64_t record_count = chunk.count / kGroup * kGroup;
  const std::size_t tile_length = get_tile_record_count(layout);
  const auto kernel = visit_role<Role::kXyz, Role::kXyzw, Role::kXy>(
      layout.position()->role, [](auto role) { return &measure_tile<role()>; });
  std::array<MeasureLoopState, kMaxFusedMeasurements> states;
  for (std::size_t i = 0; i < transforms.size(); ++i)
    states[i] = MeasureLoopState::empty(results + i, centroid);
  for (std::uint64_t first = 0; first < record_count; first += tile_length) {
    for (const Attribute& attribute : layout.attributes()) {
      if (!is_position(attribute.role)) continue;
      kernel(transforms, layout, attribute, {arrays, first},
             std::min<std::uint64_t>(tile_length, record_count - first), states.data());
    }
  }
  for (std::size_t i = 0; i < transforms.size(); ++i) states[i].finish();
  return record_count;
}
