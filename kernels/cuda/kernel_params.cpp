#include "vexform/kernels/cuda/kernel_params.h"

#include <algorithm>
#include <utility>

#include "vexform/core/error.h"

namespace vexform::cuda {
namespace {

constexpr std::uint32_t kMaxTileLength = 4096;

// A tile of fewer records would not occupy one warp.
constexpr std::uint32_t kMinTileLength = 32;

// Global memory is read in 64-byte pieces, so staging a wider record only to read its attributes loads extra
// bytes.
constexpr std::size_t kMaxReadOnlyStagedBytes = 64;

std::uint64_t divide_rounding_up(std::uint64_t dividend, std::uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

}  // namespace

TileLayout::TileLayout(const Layout& layout, const Chunk& chunk, bool writes_output, std::size_t tile_bytes)
    : arrays(layout, chunk),
      tile_length(kBlockThreads),
      input_count(layout.input_strides().size()),
      output_count(writes_output ? layout.output_strides().size() : 0) {
  const bool stages_outputs = writes_output && layout.fills_output();
  const bool separate = stages_outputs && !layout.supports_in_place();
  const std::size_t capacity = std::min<std::size_t>(
      tile_bytes / (layout.input_bytes() + (separate ? layout.output_bytes() : 0)), kMaxTileLength);
  if (capacity < kMinTileLength || (!stages_outputs && layout.input_bytes() > kMaxReadOnlyStagedBytes))
    return;
  tile_length = capacity - (capacity % (capacity >= kBlockThreads ? kBlockThreads : kMinTileLength));
  stages_inputs = true;
  if (stages_outputs) output_staging = separate ? OutputStaging::kSeparate : OutputStaging::kInPlace;

  // A tile starts at the same address modulo kVectorBytes as its array, which takes up to that many extra
  // bytes.
  const auto allocate_tile = [&](std::uint32_t stride) {
    const std::uint64_t row_count = divide_rounding_up((tile_length * stride) + kVectorBytes, kTileAlignment);
    return std::exchange(shared_bytes, shared_bytes + (row_count * kTileAlignment));
  };
  for (std::size_t a = 0; a < input_count; ++a) {
    input_extents[a] = layout.input_span(a, 1);
    input_offsets[a] = allocate_tile(arrays.input_strides[a]);
  }
  for (std::size_t a = 0; separate && a < output_count; ++a)
    output_offsets[a] = allocate_tile(arrays.output_strides[a]);
}

void SegmentGrid::assign_blocks(std::uint64_t total_length, std::uint32_t tile_length,
                                unsigned max_tile_count, int multiprocessor_count) {
  // Four waves of four resident blocks keep the idle time of the last wave small.
  constexpr std::uint64_t kMinBlocksPerMultiprocessor = 16;
  block_length =
      tile_length * std::clamp<std::uint64_t>(
                        total_length / tile_length / (kMinBlocksPerMultiprocessor * multiprocessor_count), 1,
                        max_tile_count);
  std::uint64_t count = divide_rounding_up(total_length, block_length) + segment_count;
  if (offsets == nullptr) {
    const std::uint64_t segment_block_count = divide_rounding_up(total_length / segment_count, block_length);
    blocks_per_segment = segment_block_count;
    count = segment_block_count * segment_count;
  }
  if (count > INT32_MAX) {
    throw_error(Cause::kBadArgument, "{} records in {} segments need {} CUDA blocks, and the limit is {}",
                total_length, segment_count, count, INT32_MAX);
  }
  block_count = total_length > 0 ? count : 0;
}

AttributeTable::AttributeTable(const Layout& layout)
    : attribute_count(layout.attributes().size()),
      passthrough_count(layout.passthrough_ranges().size()),
      position_index(static_cast<std::int8_t>(
          layout.position() != nullptr ? layout.position() - layout.attributes().data() : -1)) {
  std::ranges::copy(layout.attributes(), attribute_storage.begin());
  std::ranges::copy(layout.passthrough_ranges(), passthrough_ranges.begin());
  std::ranges::copy(layout.maps(), maps.begin());
}

}  // namespace vexform::cuda
