// The tile kernels of the transform: statistics, batches, and any stride or encoding.

#include "vexform/kernels/cuda/kernels.h"
#include "vexform/kernels/cuda/native_record.cuh"
#include "vexform/kernels/cuda/tiles.cuh"

namespace vexform::cuda {
namespace {

// Where the attributes of a native record are.
struct NativeLocations {
  FieldLocation position_input, position_output;
  FieldLocation normal_input, normal_output;
  bool aligned;
};

// Transforms native records with arithmetic in T, from the type In to the type Out.
template <class T, class In, class Out, Role kRole, bool kHasNormal>
struct NativeTileTransform : NativeLocations {
  using ArithmeticType = T;
  using Stats = ThreadStats<Out>;

  // Four blocks allow 64 registers. Bounds in double take 12 more.
  static constexpr int kMinBlocksPerMultiprocessor = sizeof(Out) == 4 ? 4 : 2;

  VEXFORM_DEVICE void operator()(const Tile& tile, Stats& stats) const {
    const BasicTransformParams<T>& params = get_block_params<T>();
    const auto positions = get_input_column<In, kRole>(tile, position_input, aligned);
    // Normals are first, because in place a projective transform reads their positions. A thread has the same
    // records in both loops.
    if constexpr (kHasNormal) {
      const auto normals = get_input_column<In, Role::kNormal>(tile, normal_input, aligned);
      const auto output = get_output_column<Out, Role::kNormal>(tile, normal_output, aligned);
      for (std::uint32_t i = threadIdx.x; i < tile.size(); i += kBlockThreads) {
        const scalar::Vector<In> position =
            params.projective ? positions.load(i) : scalar::Vector<In>{0, 0, 0, 1};
        output.store(i, transform_native_normal(params, normals.load(i), position, stats));
      }
    }
    const auto output = get_output_column<Out, kRole>(tile, position_output, aligned);
    for (std::uint32_t i = threadIdx.x; i < tile.size(); i += kBlockThreads)
      output.store(i, transform_native_position<kRole, Out>(params, positions.load(i), stats));
  }

  VEXFORM_DEVICE void round_output_bounds(Bounds& /*bounds*/) const {}
};

// Transforms any layout with arithmetic in T, as the reference backend does.
template <class T>
struct GenericTileTransform {
  using ArithmeticType = T;
  using Stats = ThreadStats<T>;

  static constexpr int kMinBlocksPerMultiprocessor = sizeof(T) == 4 ? 3 : 2;

  AttributeTable table;

  VEXFORM_DEVICE void operator()(const Tile& tile, Stats& stats) const {
    tile.publish_addresses();
    const bool copies_passthrough = tile.layout().output_staging != OutputStaging::kInPlace;
    for (std::uint32_t i = threadIdx.x; i < tile.size(); i += kBlockThreads) {
      const scalar::RecordAddress record = Tile::get_record(i);
      scalar::transform_record(get_block_params<T>(), table.attributes(), table.position(), table.maps.data(),
                               record, stats);
      for (std::size_t r = 0; copies_passthrough && r < table.passthrough_count; ++r) {
        const PassthroughRange& range = table.passthrough_ranges[r];
        const std::byte* source = record.input(range.from);
        std::byte* destination = record.output(range.to);
        for (std::uint32_t b = 0; source != destination && b < range.size; ++b) destination[b] = source[b];
      }
    }
  }

  VEXFORM_DEVICE void round_output_bounds(Bounds& bounds) const {
    if constexpr (std::is_same_v<T, double>) {
      if (const Attribute* position = table.position())
        round_bounds(bounds, position->output.encoding, position->components());
    }
  }
};

template <class TileTransform>
__global__ void __launch_bounds__(kBlockThreads, TileTransform::kMinBlocksPerMultiprocessor)
    transform_kernel(const __grid_constant__ SegmentGrid grid, const __grid_constant__ TileLayout tiles,
                     const __grid_constant__ TileTransform transform_tile, TransformStats* results) {
  const BlockWorkItem work = find_work_item(grid);
  if (work.record_count == 0) return;
  begin_tiles<typename TileTransform::ArithmeticType>(grid, tiles, work);
  typename TileTransform::Stats stats;
  for_each_tile(tiles, [&](const Tile& tile) { transform_tile(tile, stats); });
  if (results == nullptr) return;
  stats = reduce_block(stats);
  if (threadIdx.x != 0) return;
  Bounds stored_bounds = stats.output_bounds.to_bounds();
  transform_tile.round_output_bounds(stored_bounds);
  stats.merge_into(results[get_block_state().work.segment_index], stored_bounds);
}

NativeLocations get_locations(const NativeAttributes& native, const scalar::ChunkPointers& arrays) {
  const Attribute& position = *native.position;
  const Attribute& normal = native.normal != nullptr ? *native.normal : position;
  const auto is_attribute_aligned = [&](const Attribute& attribute) {
    return is_aligned(attribute.input, arrays.inputs, arrays.input_strides) &&
           is_aligned(attribute.output, arrays.outputs, arrays.output_strides);
  };
  return {position.input.locations[0], position.output.locations[0], normal.input.locations[0],
          normal.output.locations[0], is_attribute_aligned(position) && is_attribute_aligned(normal)};
}

// Calls `launch_with(TileTransform)` if a specialization exists for the layout, and returns whether it does.
template <class T, class Launch>
bool try_launch_native(const Layout& layout, const TileLayout& tiles, const Launch& launch_with) {
  using enum Role;
  const NativeAttributes native = find_native_attributes(layout);
  if (native.position == nullptr) return false;
  if (!layout.passthrough_ranges().empty() && tiles.output_staging != OutputStaging::kInPlace) return false;
  const auto try_variant = [&]<class In, class Out, Role kRole, bool kHasNormal>() {
    const auto has_types = [](const Attribute& attribute) {
      return size_of(attribute.input.encoding.type) == sizeof(In) &&
             size_of(attribute.output.encoding.type) == sizeof(Out);
    };
    if (native.position->role != kRole || (native.normal != nullptr) != kHasNormal ||
        !std::ranges::all_of(layout.attributes(), has_types))
      return false;
    launch_with(NativeTileTransform<T, In, Out, kRole, kHasNormal>{get_locations(native, tiles.arrays)});
    return true;
  };
  if (try_variant.template operator()<float, float, kXyz, false>() ||
      try_variant.template operator()<float, float, kXyz, true>() ||
      try_variant.template operator()<float, float, kXyzw, false>())
    return true;
  if constexpr (std::is_same_v<T, double>) {
    return try_variant.template operator()<double, double, kXyz, false>() ||
           try_variant.template operator()<double, double, kXyz, true>() ||
           try_variant.template operator()<float, double, kXyz, false>();
  }
  return false;
}

}  // namespace

void launch_transform(const SegmentGrid& grid, const TileLayout& tiles, const Layout& layout,
                      Arithmetic arithmetic, TransformStats* stats, cudaStream_t stream) {
  const auto launch_with = [&]<class TileTransform>(const TileTransform& transform_tile) {
    launch(transform_kernel<TileTransform>, grid.block_count, kBlockThreads, get_shared_bytes(tiles), stream,
           grid, tiles, transform_tile, stats);
  };
  visit_arithmetic(arithmetic, [&]<class T>(T /*zero*/) {
    if (!try_launch_native<T>(layout, tiles, launch_with))
      launch_with(GenericTileTransform<T>{AttributeTable(layout)});
  });
}

}  // namespace vexform::cuda
