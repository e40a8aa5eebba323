#include "vexform/kernels/cpu/rasterizer.h"

#include <tbb/concurrent_vector.h>
#include <tbb/task_arena.h>

#include <numeric>

#include "vexform/core/error.h"
#include "vexform/kernels/cpu/parallel_for.h"
#include "vexform/kernels/cpu/simd.h"
#include "vexform/kernels/cpu/tuning.h"

namespace vexform::cpu {
namespace {

// Calls `write(i, read(i))` for each i below `count`, with eight reads before their writes. A read that
// follows a write whose address is not known yet has to wait, so this is half as fast again as a plain loop.
template <class Read, class Write>
VEXFORM_INLINE void read_then_write(std::size_t count, const Read& read, const Write& write) {
  const auto process_group = [&]<std::size_t... kEach>(std::uint32_t first, std::index_sequence<kEach...>) {
    const std::array values = {read(first + kEach)...};
    (write(first + kEach, values[kEach]), ...);
  };
  for (std::uint32_t group = 0; group < count / 8; ++group)
    process_group(group * 8, std::make_index_sequence<8>());
  for (std::uint32_t i = count / 8 * 8; i < count; ++i) write(i, read(i));
}

// Points in no order would each miss the cache, and need an atomic. So a round of them is first sorted,
// block by block, into bands of the image. Then each band goes to one thread, and stays in its cache.
class PointBinner {
 public:
  PointBinner(const DrawOperation& operation, ComputeBackend& allocator)
      : operation_(operation),
        band_count_((operation.view.pixel_count + kBandPixels - 1) / kBandPixels),
        allocation_(
            allocator.allocate_bytes(std::min(operation.chunk.count, kRoundPoints) * sizeof(DepthKey))),
        entries_(reinterpret_cast<DepthKey*>(allocation_.get())) {}

  void draw(const Range& points, DepthKey* keys) {
    const std::size_t block_count = (points.count + kBlockPoints - 1) / kBlockPoints;
    starts_.resize(block_count * (band_count_ + 2));
    parallel_for_ranges(block_count, 1, [&](const Range& task) {
      for (std::size_t block = task.first; block < task.end(); ++block) {
        const std::uint64_t first = points.first + (block * kBlockPoints);
        sort(block,
             operation_.chunk.slice(operation_.layout, first, std::min(kBlockPoints, points.end() - first)));
      }
    });
    parallel_for_ranges(band_count_, 1, [&](const Range& task) {
      for (std::size_t band = task.first; band < task.end(); ++band)
        plot(band, block_count, static_cast<std::uint32_t>(points.first), keys + (band * kBandPixels));
    });
  }

 private:
  // An entry is a key whose index is the pixel within its band, above the point within its block.
  static_assert(kBandPixels <= 1 << 16 && kBlockPoints <= 1 << 16);

  void sort(std::size_t block, const Chunk& chunk) {
    std::array<std::int32_t, kBlockPoints> pixels;
    std::array<float, kBlockPoints> depths;
    const auto hidden_pixel = static_cast<std::int32_t>(band_count_ * kBandPixels);
    project_points_simd(operation_.view, operation_.layout, chunk, hidden_pixel, pixels.data(),
                        depths.data());
    const auto get_band = [&](std::uint32_t i) {
      return static_cast<std::uint32_t>(pixels[i]) / kBandPixels;
    };

    DepthKey* entries = entries_ + (block * kBlockPoints);
    std::uint32_t* starts = &starts_[block * (band_count_ + 2)];
    std::fill_n(starts, band_count_ + 2, 0);
    std::array<std::uint16_t, kBlockPoints> ranks;
    read_then_write(chunk.count, get_band, [&](std::uint32_t i, std::uint32_t band) {
      if (i % 8 == 0) __builtin_prefetch(entries + i, 1);
      ranks[i] = starts[band + 1]++;
    });
    std::partial_sum(starts, starts + band_count_ + 2, starts);

    std::array<DepthKey, kTileRecords> keys;
    for (std::uint32_t first = 0; first < chunk.count; first += kTileRecords) {
      const std::uint32_t count = std::min<std::size_t>(kTileRecords, chunk.count - first);
      for (std::size_t k = 0, i = first; k < count; ++k, ++i)
        keys[k] = make_depth_key(depths[i], (static_cast<std::uint32_t>(pixels[i]) % kBandPixels) << 16 |
                                                static_cast<std::uint32_t>(i));
      read_then_write(
          count, [&](std::uint32_t k) { return starts[get_band(first + k)] + ranks[first + k]; },
          [&](std::uint32_t k, std::uint32_t offset) { entries[offset] = keys[k]; });
    }
  }

  [[nodiscard]] std::span<const DepthKey> get_entries(std::size_t block, std::size_t band) const {
    const std::uint32_t* start = &starts_[(block * (band_count_ + 2)) + band];
    return {entries_ + (block * kBlockPoints) + start[0], start[1] - start[0]};
  }

  void plot(std::size_t band, std::size_t block_count, std::uint32_t first_index, DepthKey* keys) const {
    for (std::size_t block = 0; block < block_count; ++block, first_index += kBlockPoints) {
      const DepthKey* next_entries = get_entries(std::min(block + 1, block_count - 1), band).data();
      const std::span entries = get_entries(block, band);
      read_then_write(
          entries.size(), [&](std::uint32_t i) { return entries[i]; },
          [&](std::uint32_t i, DepthKey entry) {
            if (i % 8 == 0) __builtin_prefetch(next_entries + i);
            DepthKey& stored = keys[entry >> 16 & 0xFFFF];
            stored = std::min(stored, (entry & 0xFFFFFFFF0000FFFF) + first_index);
          });
    }
  }

  const DrawOperation& operation_;
  std::size_t band_count_;
  SharedAllocation allocation_;
  DepthKey* entries_;
  std::vector<std::uint32_t>
      starts_;  // Of each band in each block, then of the points not seen, and then the end.
};

}  // namespace

void draw_points(const DrawOperation& operation, ComputeBackend& allocator, const std::stop_token& stop) {
  PointBinner binner(operation, allocator);
  for (std::uint64_t first = 0; first < operation.chunk.count; first += kRoundPoints) {
    throw_if_cancelled(stop);
    binner.draw({first, std::min(kRoundPoints, operation.chunk.count - first)}, operation.keys);
  }
}

// Small triangles are drawn at once. Large ones are deferred, and then each task draws some rows of each.
void draw_triangles(const DrawOperation& operation, const std::stop_token& stop) {
  tbb::concurrent_vector<std::uint32_t> deferred;
  // Fewer triangles are likely to have more pixels each, so they get a smaller grain size.
  const std::uint64_t grain_size =
      std::clamp<std::uint64_t>(operation.triangles.size() / 256, 1, kTaskTriangles);
  parallel_for_ranges(operation.triangles.size(), grain_size, [&](const Range& task) {
    for (std::uint64_t first = task.first; first < task.end() && !stop.stop_requested();
         first += kTaskTriangles) {
      draw_small_triangles_simd(operation, {first, std::min(kTaskTriangles, task.end() - first)},
                                [&](std::uint32_t triangle_index) { deferred.push_back(triangle_index); });
    }
  });
  const int row_step = deferred.empty() ? 0 : 2 * tbb::this_task_arena::max_concurrency();
  tbb::parallel_for(0, row_step, [&](int row_phase) {
    for (auto index = deferred.begin(); index != deferred.end() && !stop.stop_requested(); ++index)
      draw_triangle_rows_simd(operation, *index, row_phase, row_step);
  });
  throw_if_cancelled(stop);
}

}  // namespace vexform::cpu
