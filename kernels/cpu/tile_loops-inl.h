// Selects a tile kernel for each attribute, and loops over the tiles of a chunk. Included once for each
// target, by simd.cpp.

bool is_planar(const AttributeStorage& storage, std::span<const std::uint32_t> strides) {
  return !storage.encoding.big_endian && storage.locations[0].array != storage.locations[1].array &&
         std::ranges::all_of(std::span(storage.locations).first(3), [&](FieldLocation location) {
           return strides[location.array] == size_of(storage.encoding.type);
         });
}

bool is_packed(const Attribute& attribute, const AttributeStorage& storage,
               std::span<const std::uint32_t> strides) {
  return strides[storage.locations[0].array] == attribute.components() * size_of(storage.encoding.type);
}

/// Calls `visitor` with `role` as a std::integral_constant. `role` must be one of the template arguments.
template <Role kRole, Role... kRoles, class Visitor>
auto visit_role(Role role, const Visitor& visitor) {
  if constexpr (sizeof...(kRoles) > 0) {
    if (role != kRole) return visit_role<kRoles...>(role, visitor);
  }
  return visitor(std::integral_constant<Role, kRole>());
}

template <class T>
using TileKernelFn = void (*)(const BasicTransformParams<T>&, StridedPointer, StridedPointer, std::size_t,
                              TransformLoopState<T>&);

template <class T, Role kRole, template <class, std::size_t> class Access>
TileKernelFn<T> select_native_kernel(Scalar input, Scalar output) {
  using Single = Access<float, components_of(kRole)>;
  using Unordered = std::conditional_t<std::is_same_v<Single, Packed<float, 3>>, PackedXyzAccess, Single>;
  if (input == Scalar::kFloat32 && output == Scalar::kFloat32)
    return transform_tile_directly<T, kRole, Unordered, Unordered>;
  if constexpr (std::is_same_v<T, double>) {
    using Double = Access<double, components_of(kRole)>;
    if (input == output) return transform_tile_directly<T, kRole, Double, Double>;
    // Positions are widened when they move to map coordinates.
    if constexpr (kRole == Role::kXyz)
      return output == Scalar::kFloat64 ? transform_tile_directly<T, kRole, Single, Double> : nullptr;
  }
  return nullptr;
}

/// For an xyz position or a normal that is big-endian or planar, and has the type Stored on both sides.
template <class T, class Stored>
TileKernelFn<T> select_non_native_kernel(const Layout& layout, const Attribute& attribute) {
  using enum Role;
  using BigEndian = BigEndianAccess<Stored>;
  using Planar = PlanarAccess<Stored>;
  const AttributeStorage& input = attribute.input;
  const AttributeStorage& output = attribute.output;
  if (input.encoding.big_endian && output.encoding.big_endian && input.is_adjacent(3) &&
      output.is_adjacent(3)) {
    return attribute.role == kXyz ? transform_tile_directly<T, kXyz, BigEndian, BigEndian>
                                  : transform_tile_directly<T, kNormal, BigEndian, BigEndian>;
  }
  if (attribute.role != kXyz || !is_planar(input, layout.input_strides())) return nullptr;
  if (is_planar(output, layout.output_strides())) return transform_tile_directly<T, kXyz, Planar, Planar>;
  return scalar::is_native(output, 3) ? transform_tile_directly<T, kXyz, Planar, Strided<Stored, 3>>
                                      : nullptr;
}

/// Returns null if the attribute has to be decoded one component at a time.
template <class T>
TileKernelFn<T> select_tile_kernel(bool projective, const Layout& layout, const Attribute& attribute) {
  using enum Role;
  if (attribute.role == kLinear || (projective && !is_position(attribute.role))) return nullptr;
  const Scalar input_type = attribute.input.encoding.type;
  const Scalar output_type = attribute.output.encoding.type;
  if (!scalar::is_native(attribute.input, attribute.components()) ||
      !scalar::is_native(attribute.output, attribute.components())) {
    if ((attribute.role != kXyz && attribute.role != kNormal) || is_integer(input_type) ||
        input_type != output_type)
      return nullptr;
    return input_type == Scalar::kFloat32 ? select_non_native_kernel<T, float>(layout, attribute)
                                          : select_non_native_kernel<T, T>(layout, attribute);
  }
  const bool packed = is_packed(attribute, attribute.input, layout.input_strides()) &&
                      is_packed(attribute, attribute.output, layout.output_strides());
  return visit_role<kXyz, kNormal, kXyzw, kXy, kDirection, kTangent, kTangent4>(
      attribute.role, [&](auto role) {
        return packed ? select_native_kernel<T, role(), Packed>(input_type, output_type)
                      : select_native_kernel<T, role(), Strided>(input_type, output_type);
      });
}

std::size_t get_tile_record_count(const Layout& layout) {
  const std::size_t capacity = kTileBytes / std::max(layout.input_bytes(), layout.output_bytes());
  return std::clamp(capacity / kGroup * kGroup, kGroup, kTileRecords);
}

/// Writes one contiguous range of output records, from any number of inputs that each have their own matrix.
template <class T>
class TransformLoop {
 public:
  /// The range starts at the outputs of `chunk`.
  TransformLoop(const Layout& layout, const Chunk& chunk, StoreMode store_mode)
      : layout_(layout),
        tile_(layout, chunk),
        tile_record_count_(get_tile_record_count(layout)),
        non_temporal_(store_mode == StoreMode::kNonTemporal && layout.fills_output() &&
                      tile_record_count_ * layout.output_bytes() <= kTileBytes) {
    const auto strides = layout.output_strides();
    state_.pending_lines = non_temporal_ ? &writers_[0].pending_lines() : &no_pending_lines_;
    for (std::size_t a = 0, offset = 0; non_temporal_ && a < strides.size(); ++a) {
      tile_.outputs[a] =
          writers_[a].start(tile_.outputs[a], &staging_[offset], tile_record_count_ * strides[a]);
      offset += 2 * LineWriter::get_staging_bytes(tile_record_count_ * strides[a]);
    }
  }

  /// Transforms the inputs of `chunk`, and appends the results to the range.
  TransformStats append(const BasicTransformParams<T>& params, const Chunk& chunk) {
    if (projective_ != params.projective) select_stages(params.projective);
    tile_.inputs = chunk.inputs;
    state_.stats = LaneStats<T>::empty();
    const std::size_t tail_count = chunk.count % kGroup;
    for (std::uint64_t remaining = chunk.count - tail_count, length = 0; remaining > 0; remaining -= length) {
      length = std::min<std::uint64_t>(tile_record_count_, remaining);
      transform_tile(params, length);
      advance(length);
    }
    TransformStats stats = state_.stats.reduce_lanes();
    if (tail_count > 0) {
      stats.merge(transform_scalar(params, layout_, get_next_records(tail_count)));
      advance(tail_count);
    }
    return stats;
  }

  void finish() {
    for (std::size_t a = 0; non_temporal_ && a < layout_.output_strides().size(); ++a) writers_[a].finish();
  }

 private:
  struct Stage {
    const Attribute* attribute;
    TileKernelFn<T> kernel;
  };

  // Positions are last, because in place the other attributes read their input values.
  void select_stages(bool projective) {
    projective_ = projective;
    stage_count_ = 0;
    for (const bool positions : {false, true}) {
      for (const Attribute& attribute : layout_.attributes()) {
        if (is_position(attribute.role) == positions)
          stages_[stage_count_++] = {&attribute, select_tile_kernel<T>(projective, layout_, attribute)};
      }
    }
  }

  [[nodiscard]] Chunk get_next_records(std::size_t count) const {
    Chunk chunk(count, nullptr);
    chunk.inputs = tile_.inputs;
    chunk.outputs = tile_.outputs;
    return chunk;
  }

  HWY_INLINE void advance(std::size_t count) {
    const auto inputs = layout_.input_strides();
    const auto outputs = layout_.output_strides();
    for (std::size_t a = 0; a < inputs.size(); ++a)
      prefetch_pages(tile_.inputs[a] += count * inputs[a], count, inputs[a]);
    for (std::size_t a = 0; a < outputs.size(); ++a) {
      const std::size_t size = count * outputs[a];
      tile_.outputs[a] = non_temporal_ ? writers_[a].commit(size) : tile_.outputs[a] + size;
      prefetch_pages(non_temporal_ ? writers_[a].pending_lines().end : tile_.outputs[a], count, outputs[a]);
    }
  }

  // If the records keep their shape, one memcpy of the tile is faster than copying each passthrough range.
  void copy_passthrough_bytes(std::size_t count) const {
    if (!layout_.supports_in_place() || !layout_.fills_output()) {
      copy_passthrough_ranges(layout_, get_next_records(count));
      return;
    }
    for (std::size_t a = 0; a < layout_.output_strides().size(); ++a) {
      if (tile_.inputs[a] != tile_.outputs[a])
        std::memcpy(tile_.outputs[a], tile_.inputs[a], count * tile_.output_strides[a]);
    }
  }

  void update_plane_offsets(const Attribute& attribute, const scalar::RecordAddress& first) {
    const auto compute_offsets = [&](const auto& locate) {
      const std::byte* x = locate(first, attribute, 0).base;
      return PlaneOffsets{locate(first, attribute, 1).base - x, locate(first, attribute, 2).base - x};
    };
    state_.inputs = compute_offsets(locate_input);
    state_.outputs = compute_offsets(locate_output);
  }

  void transform_tile(const BasicTransformParams<T>& params, std::size_t count) {
    if (!layout_.passthrough_ranges().empty()) copy_passthrough_bytes(count);
    const scalar::RecordAddress first{tile_, 0};
    if (params.projective && layout_.position() != nullptr && !is_position(stages_[0].attribute->role))
      decode_columns(*layout_.position(), first, count, base_points_);
    for (const auto& [attribute, kernel] : std::span(stages_.data(), stage_count_)) {
      if (kernel != nullptr) {
        if (attribute->input.locations[1].array != attribute->input.locations[0].array)
          update_plane_offsets(*attribute, first);
        kernel(params, locate_input(first, *attribute), locate_output(first, *attribute), count, state_);
      } else {
        decode_columns(*attribute, first, count, columns_);
        transform_columns(params, layout_, *attribute, columns_, base_points_, count, state_.stats);
        encode_columns(columns_, *attribute, first, count);
      }
    }
  }

  TransformLoopState<T> state_{LaneStats<T>::empty(), nullptr, false};
  Columns<T, kMaxComponents> columns_;
  Columns<T, kMaxComponents> base_points_;
  alignas(kLine)
      std::array<std::byte, 2 * (kTileBytes + (kMaxArrays * LineWriter::get_staging_bytes(0)))> staging_;
  PendingCacheLines no_pending_lines_{};
  std::array<LineWriter, kMaxArrays> writers_;
  const Layout& layout_;
  scalar::ChunkPointers tile_;  // The addresses of the next tile.
  std::size_t tile_record_count_;
  bool non_temporal_;
  std::optional<bool> projective_;  // The value for which `stages_` was selected.
  std::array<Stage, kMaxAttributes> stages_;
  std::size_t stage_count_ = 0;
};

/// Returns the number of leading records after which the output is aligned to a vector, or 0 if there is
/// none.
std::uint64_t count_unaligned_records(const Layout& layout, const Chunk& chunk) {
  const auto address = reinterpret_cast<std::uintptr_t>(chunk.outputs[0]);
  for (std::uint64_t count = 0; chunk.count >= kMinRecordsToAlign && count < kGroup; ++count) {
    if ((address + (count * layout.output_strides()[0])) % sizeof(Lanes<double>) == 0) return count;
  }
  return 0;
}

/// Slices with adjacent outputs share one TransformLoop, so that their non-temporal stores fill cache lines.
template <class T>
void transform_slices(const TransformOperation& operation, std::span<const SegmentSlice> slices,
                      StoreMode store_mode, TransformStats* stats) {
  const Layout& layout = operation.layout;
  TransformParams params = operation.make_params();
  for (std::size_t i = 0; i < slices.size();) {
    Chunk records = slices[i].select_records(layout, operation.chunk);
    const Chunk head = records.slice(layout, 0, count_unaligned_records(layout, records));
    records = records.slice(layout, head.count, records.count - head.count);
    TransformLoop<T> loop(layout, records, store_mode);
    for (const std::size_t first = i;;) {
      operation.matrices.load_params(slices[i].segment_index, params);
      if (i + 1 < slices.size()) operation.matrices.prefetch_params(slices[i + 1].segment_index);
      const auto& rounded_params = round_params<T>(params);
      stats[i] = loop.append(rounded_params, records);
      if (i == first && head.count > 0) stats[i].merge(transform_scalar(rounded_params, layout, head));
      const std::uint64_t output_end = slices[i].output_first + slices[i].input.count;
      if (++i == slices.size() || slices[i].output_first != output_end) break;
      records = slices[i].select_records(layout, operation.chunk);
    }
    loop.finish();
  }
}
