// Culling and point projection over a chunk. Included once for each target, by simd.cpp. Each function
// returns the number of leading records that it processed, and leaves the remainder to a scalar loop.

/// Calls `visitor(first, count, get_points)` for each tile, where `get_points(i)` returns the Cartesian
/// points from record `first + i`.
template <class Visitor>
HWY_INLINE std::uint64_t for_each_point_tile(const Layout& layout, const Chunk& chunk,
                                             const Visitor& visitor) {
  const scalar::ChunkPointers arrays(layout, chunk);
  const Attribute& position = *layout.position();
  const std::size_t tile_length = get_tile_record_count(layout) / 64 * 64;
  const std::uint64_t record_count = tile_length > 0 ? chunk.count / kGroup * kGroup : 0;
  visit_role<Role::kXyz, Role::kXyzw, Role::kXy>(position.role, [&](auto role) HWY_ATTR {
    for (std::uint64_t first = 0; first < record_count; first += tile_length) {
      const std::size_t count = std::min<std::uint64_t>(tile_length, record_count - first);
      const auto visit_columns = [&](const auto& columns, StridedPointer input) HWY_ATTR {
        MemoryInterleaver interleaver{input, {}};
        visitor(first, count, [&](std::size_t i) HWY_ATTR {
          interleaver.step<double>(i);
          return to_cartesian(decltype(role)::value, columns.template get_vector<double>(i));
        });
      };
      visit_position_tile<role(), Packed>(layout, position, {arrays, first}, count, visit_columns);
    }
  });
  return record_count;
}

HWY_FLATTEN std::uint64_t mark_inside_groups(const CullParams& shared_params, const Layout& layout,
                                             const Chunk& chunk, std::uint64_t* mask) {
  const CullParams params = shared_params;
  return for_each_point_tile(
      layout, chunk, [&](std::uint64_t first, std::size_t count, const auto& get_points) HWY_ATTR {
        for (std::size_t start = 0; start < count; start += 64) {
          std::uint64_t word = 0;
          for (std::size_t i = start; i < std::min(start + 64, count); i += kLaneCount<double>) {
            std::array<std::uint8_t, 8> bits{};
            hn::StoreMaskBits(Doubles(), is_inside(params, get_points(i)), bits.data());
            word |= std::uint64_t{bits[0]} << (i - start);
          }
          mask[(first + start) / 64] = word;
        }
      });
}

HWY_FLATTEN std::uint64_t project_groups(const ProjectionParams& shared_view, const Layout& layout,
                                         const Chunk& chunk, std::int32_t hidden_pixel, std::int32_t* pixels,
                                         float* depths) {
  const hn::Rebind<std::int32_t, Doubles> integers;
  const hn::Rebind<float, Doubles> floats;
  return for_each_point_tile(
      layout, chunk, [&](std::uint64_t first, std::size_t count, const auto& get_points) HWY_ATTR {
        const ProjectionParams view = shared_view;  // A local copy cannot alias the stores.
        for (std::size_t i = 0; i < count; i += kLaneCount<double>) {
          const ProjectedPoint projected = project_to_pixel(view, project_homogeneous(view, get_points(i)));
          hn::StoreU(hn::DemoteTo(integers, select(projected.visible, projected.pixel_index,
                                                   splat<double>(hidden_pixel))),
                     integers, pixels + first + i);
          hn::StoreU(hn::DemoteTo(floats, projected.depth), floats, depths + first + i);
        }
      });
}
