#pragma once

#include <span>

#include "vexform/kernels/common/record_ops.h"
#include "vexform/kernels/cuda/tuning.h"
#include "vexform/kernels/matrix_provider.h"

// The parameters of the tile kernels. All are trivially copyable.

namespace vexform::cuda {

inline constexpr unsigned kBlockThreads = 256;

/// The width of the copies between global and shared memory.
inline constexpr std::uint32_t kVectorBytes = 16;

/// The width of one row of shared memory's banks.
inline constexpr std::uint32_t kTileAlignment = 128;

/// Where a kernel writes its output records.
enum class OutputStaging : std::uint8_t {
  kNone,      ///< Directly in global memory: the output has gaps that must not be written, or there is none.
  kInPlace,   ///< Over the input tile, so passthrough bytes need no copy.
  kSeparate,  ///< In a tile of their own.
};

/// The arrays of a chunk, and where a tile of each is staged in shared memory.
struct TileLayout {
  scalar::ChunkPointers arrays;
  std::uint32_t tile_length = 0;   ///< Records in a full tile.
  std::uint32_t shared_bytes = 0;  ///< Of all the arrays' tiles.
  std::uint8_t input_count = 0;
  std::uint8_t output_count = 0;
  bool stages_inputs = false;  ///< False for records so wide that loading only their attributes is faster.
  OutputStaging output_staging = OutputStaging::kNone;
  std::array<std::uint32_t, kMaxArrays> input_extents{};  ///< The bytes of a record up to its last used one.
  std::array<std::uint32_t, kMaxArrays> input_offsets{};  ///< In shared memory.
  std::array<std::uint32_t, kMaxArrays> output_offsets{};

  /// `chunk` is in device memory. `writes_output` is false for a measurement.
  TileLayout(const Layout& layout, const Chunk& chunk, bool writes_output, std::size_t tile_bytes);
};

/// A TransformSegment in device memory.
struct DeviceSegment {
  TransformParams params;
  SegmentRange range;
};

/// The segments of a launch, and their assignment to blocks. Each block works within one segment.
struct SegmentGrid {
  /// The parameters of the only segment or, with `matrices`, those that every segment shares.
  TransformParams params;

  MatrixArray matrices;                     ///< The segments, if its `data` is not null.
  const DeviceSegment* segments = nullptr;  ///< The segments, if not null.
  std::uint32_t segment_count = 1;
  std::uint64_t record_count = 0;  ///< Of the chunk.

  /// For segments of unequal lengths: where each starts if all are concatenated. That sequence is divided
  /// into cells of `block_length` records, and block `s + c` takes the intersection of segment s with cell c.
  const std::uint64_t* offsets = nullptr;

  std::uint32_t block_length = 0;        ///< The most records for one block.
  std::uint32_t blocks_per_segment = 0;  ///< For segments of equal length.
  std::uint32_t block_count = 0;

  [[nodiscard]] VEXFORM_INLINE SegmentRange get_range(std::uint32_t segment_index) const {
    if (segments != nullptr) return segments[segment_index].range;
    if (matrices.data != nullptr) return get_segment_range(matrices, segment_index, record_count);
    return {{0, record_count}, 0};
  }

  /// Sets the last three members, for segments of `total_length` records together. A block gets
  /// `max_tile_count` tiles, or fewer if that would leave multiprocessors idle.
  void assign_blocks(std::uint64_t total_length, std::uint32_t tile_length, unsigned max_tile_count,
                     int multiprocessor_count);
};

/// The attributes of any Layout.
struct AttributeTable {
  std::uint8_t attribute_count;
  std::uint8_t passthrough_count;
  std::int8_t position_index;  ///< In `attribute_storage`, or -1.
  std::array<Attribute, kMaxAttributes> attribute_storage;
  std::array<PassthroughRange, kMaxPassthroughRanges> passthrough_ranges;
  std::array<double, kMaxMapEntries> maps{};

  explicit AttributeTable(const Layout& layout);

  [[nodiscard]] VEXFORM_INLINE std::span<const Attribute> attributes() const {
    return {attribute_storage.data(), attribute_count};
  }
  [[nodiscard]] VEXFORM_INLINE const Attribute* position() const {
    return position_index >= 0 ? &attribute_storage[position_index] : nullptr;
  }
};

/// Whether the first component of `storage` is aligned to its size in every record of `addresses`.
template <class Address>
bool is_aligned(const AttributeStorage& storage, const std::array<Address, kMaxArrays>& addresses,
                const std::array<std::uint32_t, kMaxArrays>& strides) {
  const auto [array, offset] = storage.locations[0];
  return ((reinterpret_cast<std::uintptr_t>(addresses[array]) + offset) | strides[array]) %
             size_of(storage.encoding.type) ==
         0;
}

}  // namespace vexform::cuda
