#include "vexform/kernels/cpu/cpu_backend.h"

#include <fmt/core.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>

#include "vexform/core/non_temporal_copy.h"
#include "vexform/core/record_packer.h"
#include "vexform/kernels/cpu/parallel_for.h"
#include "vexform/kernels/cpu/rasterizer.h"
#include "vexform/kernels/cpu/simd.h"
#include "vexform/kernels/cpu/tuning.h"
#include "vexform/kernels/host_backend.h"

namespace vexform::cpu {
namespace {

// Returns a whole number of tiles that hold about kTaskBytes of input.
std::uint64_t get_task_record_count(const Layout& layout) {
  return ((kTaskBytes / layout.input_bytes() / kTileRecords) + 1) * kTileRecords;
}

StoreMode select_store_mode(const TransformOperation& operation, std::uint64_t output_record_count) {
  const bool in_place = operation.chunk.inputs[0] == operation.chunk.outputs[0];
  return output_record_count * operation.layout.output_bytes() >= kMinNonTemporalBytes && !in_place
             ? StoreMode::kNonTemporal
             : StoreMode::kCached;
}

// oneTBB splits a single segment adaptively, which needs no list of slices. Each task starts on a tile, so
// neighbors seldom share a cache line, and only the last task has a scalar tail.
void transform_single_segment(const TransformOperation& operation) {
  const SegmentRange range = operation.matrices.get_range(0, operation.chunk.count);
  const StoreMode store_mode = select_store_mode(operation, range.input.count);
  const auto transform_range = [&](std::uint64_t first, std::uint64_t end) {
    const SegmentSlice slice = {{{range.input.first + first, end - first}, range.output_first + first}};
    TransformStats stats;
    transform_simd(operation, {&slice, 1}, store_mode, &stats);
    return stats;
  };
  const auto merge = [](TransformStats total, const TransformStats& part) {
    total.merge(part);
    return total;
  };
  const std::uint64_t min_split_count =
      2 * (operation.concurrency == CallerConcurrency::kSerial ? kTaskBytes : kJobTaskBytes) /
      (operation.layout.input_bytes() + operation.layout.output_bytes());
  using Tiles = tbb::blocked_range<std::uint64_t>;
  TransformStats stats =
      range.input.count <= min_split_count
          ? transform_range(0, range.input.count)
          : tbb::parallel_reduce(
                Tiles(0, (range.input.count + kTileRecords - 1) / kTileRecords,
                      (min_split_count / kTileRecords) + 1),
                TransformStats{},
                [&](const Tiles& tiles, const TransformStats& total) {
                  return merge(total,
                               transform_range(tiles.begin() * kTileRecords,
                                               std::min(tiles.end() * kTileRecords, range.input.count)));
                },
                merge);
  finalize_stats(stats, operation.layout, range.input.count);
  if (operation.stats != nullptr) *operation.stats = stats;
}

void transform_segments(const TransformOperation& operation) {
  const std::uint64_t task_length = get_task_record_count(operation.layout);
  const std::vector<SegmentSlice> slices =
      operation.matrices.split_segments(operation.chunk.count, task_length);
  std::uint64_t record_count = 0;
  for (const SegmentSlice& slice : slices) record_count += slice.input.count;
  const StoreMode store_mode = select_store_mode(operation, record_count);
  std::vector<TransformStats> slice_stats(slices.size());
  parallel_for_ranges(slices.size(), (slices.size() * task_length / (record_count + 1)) + 1,
                      [&](const Range& task) {
                        transform_simd(operation, std::span(slices).subspan(task.first, task.count),
                                       store_mode, &slice_stats[task.first]);
                      });
  if (operation.stats == nullptr) return;
  parallel_for_ranges(operation.matrices.segment_count(), 256, [&](const Range& segments) {
    auto slice = std::ranges::lower_bound(slices, segments.first, {}, &SegmentSlice::segment_index);
    for (std::size_t i = segments.first; i < segments.end(); ++i) {
      TransformStats stats;
      for (; slice != slices.end() && slice->segment_index == i; ++slice)
        stats.merge(slice_stats[slice - slices.begin()]);
      finalize_stats(stats, operation.layout,
                     operation.matrices.get_range(i, operation.chunk.count).input.count);
      operation.stats[i] = stats;
    }
  });
}

// Measures segments that have the same input tile by tile, so that each tile is loaded once for all of them.
void measure_fused(const MeasureOperation& operation, const Range& segments) {
  const Layout& layout = operation.layout;
  const Range input = operation.matrices.get_range(segments.first, operation.chunk.count).input;
  std::vector<TransformParams> params(segments.count);
  for (std::size_t i = 0; i < segments.count; ++i)
    operation.matrices.load_params(segments.first + i, params[i]);
  std::vector<Measurement> totals;
  std::mutex mutex;
  parallel_for_ranges(input.count, get_task_record_count(layout), [&](const Range& task) {
    std::vector<Measurement> partials(segments.count);
    measure_simd(params, layout, operation.chunk.slice(layout, input.first + task.first, task.count),
                 operation.get_centroid_mode(), partials.data());
    const std::scoped_lock lock(mutex);
    if (totals.empty()) {
      totals.swap(partials);
      return;
    }
    for (std::size_t i = 0; i < segments.count; ++i) totals[i].merge(partials[i]);
  });
  totals.resize(segments.count);
  for (std::size_t i = 0; i < segments.count; ++i) operation.store_result(segments.first + i, totals[i]);
}

// Writes an item for each set bit of `mask`, whose first bit stands for record `first_index`.
void write_selected(const CullOperation& operation, std::span<const std::uint64_t> mask,
                    std::uint64_t first_index, std::byte* output) {
  constexpr std::size_t kWordsPerGroup = 16;
  std::array<std::uint64_t, 64 * kWordsPerGroup> buffer;
  const bool writes_indices = operation.output_kind == CullOutput::kIndices;
  for (std::size_t group = 0; group < mask.size(); group += kWordsPerGroup) {
    std::uint64_t* indices = writes_indices ? reinterpret_cast<std::uint64_t*>(output) : buffer.data();
    std::size_t count = 0;
    for (std::size_t i = group; i < std::min(group + kWordsPerGroup, mask.size()); ++i) {
      for (std::uint64_t word = mask[i]; word != 0; word &= word - 1)
        indices[count++] = first_index + (64 * i) + std::countr_zero(word);
    }
    if (!writes_indices)
      copy_records_by_index(operation.chunk.inputs[0], operation.item_bytes(), {indices, count}, output);
    output += count * operation.item_bytes();
  }
}

class CpuBackend final : public HostBackend {
 public:
  CpuBackend() : HostBackend(Backend::kCpu) {}

  void copy(void* destination, const void* source, std::size_t size,
            const ExecutionContext& /*context*/) override {
    parallel_for_ranges(size, kJobTaskBytes, [&](const Range& bytes) {
      std::memcpy(static_cast<std::byte*>(destination) + bytes.first,
                  static_cast<const std::byte*>(source) + bytes.first, bytes.count);
    });
  }

  void transform(const TransformOperation& operation, const ExecutionContext& /*context*/) override {
    operation.matrices.segment_count() == 1 ? transform_single_segment(operation)
                                            : transform_segments(operation);
  }

  void measure(const MeasureOperation& operation, const ExecutionContext& /*context*/) override {
    const auto get_input = [&](std::size_t i) {
      return operation.matrices.get_range(i, operation.chunk.count).input;
    };
    std::vector<Range> groups;
    for (std::size_t i = 0; i < operation.matrices.segment_count(); ++i) {
      if (i == 0 || get_input(i) != get_input(i - 1) || groups.back().count == kMaxFusedMeasurements)
        groups.push_back({i, 0});
      ++groups.back().count;
    }
    parallel_for_ranges(groups.size(), 1, [&](const Range& task) {
      for (const Range& group : std::span(groups).subspan(task.first, task.count))
        measure_fused(operation, group);
    });
  }

  // The first pass sets one bit for each point. A prefix sum of the counts then gives each task its output
  // offset.
  void cull(const CullOperation& operation, const ExecutionContext& /*context*/) override {
    const Layout& layout = operation.layout;
    const std::uint64_t record_count = operation.chunk.count;
    const std::uint64_t task_length = get_task_record_count(layout);
    std::vector<std::uint64_t> mask((record_count + 63) / 64);
    std::vector<std::uint64_t> offsets((record_count / task_length) + 2);
    parallel_for_ranges(record_count, task_length, [&](const Range& task) {
      mark_inside_simd(operation.params, layout, operation.chunk.slice(layout, task.first, task.count),
                       &mask[task.first / 64]);
      for (std::uint64_t first = task.first; first < task.end(); first += 64)
        offsets[(first / task_length) + 1] += std::popcount(mask[first / 64]);
    });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::byte* output = operation.prepare_output(offsets.back());
    parallel_for_ranges(record_count, task_length, [&](const Range& task) {
      write_selected(operation, std::span(mask).subspan(task.first / 64, (task.count + 63) / 64), task.first,
                     output + (offsets[task.first / task_length] * operation.item_bytes()));
    });
  }

  void draw(const DrawOperation& operation, const ExecutionContext& context) override {
    constexpr std::size_t kTaskPixels = kTaskBytes / sizeof(DepthKey);
    parallel_for_ranges(operation.view.pixel_count, kTaskPixels, [&](const Range& pixels) {
      std::fill_n(operation.keys + pixels.first, pixels.count, kEmptyKey);
    });
    operation.triangles.empty() ? draw_points(operation, *this, context.stop_token)
                                : draw_triangles(operation, context.stop_token);
    parallel_for_ranges(operation.view.pixel_count, kTaskPixels, [&](const Range& pixels) {
      const UnpackDepthKeys unpack = make_key_unpacker(operation.keys, operation.view, operation.canvas);
      for (std::uint64_t pixel = pixels.first, end = pixels.end(); pixel < end; ++pixel) unpack(pixel);
    });
  }

  void remap_triangles(const RemapTriangles& remap, std::uint64_t output_count,
                       const ExecutionContext& /*context*/) override {
    parallel_for_ranges(output_count, kTaskTriangles,
                        [&](const Range& task) { remap(task.first, task.end()); });
  }
};

}  // namespace

std::shared_ptr<ComputeBackend> make_backend() { return std::make_shared<CpuBackend>(); }

std::size_t get_thread_count() { return tbb::this_task_arena::max_concurrency(); }

BackendStatus get_status() {
  return {Backend::kCpu, true, fmt::format("{}, {} threads", get_simd_target(), get_thread_count())};
}

}  // namespace vexform::cpu
