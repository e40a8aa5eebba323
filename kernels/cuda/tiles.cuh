#pragma once

#include "vexform/kernels/cuda/segments.cuh"

// A block's loop over its records. Each tile is copied to shared memory with coalesced 16-byte accesses, at
// any stride and alignment, and is processed there by one thread for each record. The other blocks of a
// multiprocessor keep its memory busy meanwhile.

namespace vexform::cuda {

/// The start of a block's dynamic shared memory. The tiles follow it.
struct alignas(kTileAlignment) BlockState {
  TransformParams params;
  BasicTransformParams<float> float_params;
  scalar::ChunkPointers tile_arrays;
  BlockWorkItem work;  ///< Read again after each barrier, so that it occupies no registers in between.
};

VEXFORM_DEVICE BlockState& get_block_state() { return *reinterpret_cast<BlockState*>(get_shared_memory()); }

/// Returns the parameters of this block's segment, for arithmetic in T.
template <class T>
VEXFORM_DEVICE const BasicTransformParams<T>& get_block_params() {
  if constexpr (std::is_same_v<T, float>) {
    return get_block_state().float_params;
  } else {
    return get_block_state().params;
  }
}

inline std::size_t get_shared_bytes(const TileLayout& tiles) {
  return sizeof(BlockState) + tiles.shared_bytes;
}

VEXFORM_DEVICE std::uint32_t get_misalignment(const std::byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kVectorBytes;
}

/// Copies `size` bytes with the whole block: the aligned Words by `copy_word`, and the ends by single bytes.
/// The two addresses must be equal modulo sizeof(Word).
template <class Word, class CopyWord>
VEXFORM_DEVICE void copy_cooperatively(std::byte* destination, const std::byte* source, std::uint32_t size,
                                       const CopyWord& copy_word) {
  constexpr std::uint32_t kWordBytes = sizeof(Word);
  const std::uint32_t head = std::min((kVectorBytes - get_misalignment(source)) % kWordBytes, size);
  const std::uint32_t tail = head + ((size - head) / kWordBytes * kWordBytes);
  for (std::uint32_t i = head + (threadIdx.x * kWordBytes); i < tail; i += kBlockThreads * kWordBytes)
    copy_word(reinterpret_cast<Word*>(destination + i), reinterpret_cast<const Word*>(source + i));
  if (threadIdx.x < head) destination[threadIdx.x] = source[threadIdx.x];
  if (tail + threadIdx.x < size) destination[tail + threadIdx.x] = source[tail + threadIdx.x];
}

/// Consecutive records of a block, and their addresses.
class Tile {
 public:
  VEXFORM_DEVICE Tile(const TileLayout& layout, const BlockWorkItem& work, std::uint32_t offset)
      : layout_(layout),
        input_first_(work.input_first + offset),
        output_first_(work.output_first + offset),
        record_count_(std::min(layout.tile_length, work.record_count - offset)) {}

  [[nodiscard]] VEXFORM_DEVICE std::uint32_t size() const { return record_count_; }
  [[nodiscard]] VEXFORM_DEVICE const TileLayout& layout() const { return layout_; }

  /// Returns the address from which the first record of an array is read, in shared or global memory.
  [[nodiscard]] VEXFORM_DEVICE const std::byte* get_input(std::size_t array) const {
    return layout_.stages_inputs ? get_staged_input(array) : get_global_input(array);
  }

  /// Returns the address to which the first record of an array is written, in shared or global memory.
  [[nodiscard]] VEXFORM_DEVICE std::byte* get_output(std::size_t array) const {
    return layout_.output_staging == OutputStaging::kNone ? get_global_output(array)
                                                          : get_staged_output(array);
  }

  /// Starts the loads, which are asynchronous from sm_80 on.
  VEXFORM_DEVICE void start_loads() const {
    for (std::size_t a = 0; layout_.stages_inputs && a < layout_.input_count; ++a) {
      const std::uint32_t size =
          ((record_count_ - 1) * layout_.arrays.input_strides[a]) + layout_.input_extents[a];
      copy_cooperatively<uint4>(get_staged_input(a), get_global_input(a), size,
                                [](uint4* destination, const uint4* source) {
                                  __pipeline_memcpy_async(destination, source, kVectorBytes);
                                });
    }
    __pipeline_commit();
  }

  /// A tile that is transformed in place has the alignment of its input, so an output with a different
  /// alignment takes narrower stores.
  VEXFORM_DEVICE void store() const {
    const auto assign = [](auto* destination, const auto* source) { *destination = *source; };
    for (std::size_t a = 0; a < layout_.output_count; ++a) {
      std::byte* destination = get_global_output(a);
      const std::byte* source = get_staged_output(a);
      const std::uint32_t size = record_count_ * layout_.arrays.output_strides[a];
      const std::uint32_t difference = get_misalignment(destination) ^ get_misalignment(source);
      if (difference == 0) {
        copy_cooperatively<uint4>(destination, source, size, assign);
      } else if (difference % sizeof(std::uint32_t) == 0) {
        copy_cooperatively<std::uint32_t>(destination, source, size, assign);
      } else {
        copy_cooperatively<std::byte>(destination, source, size, assign);
      }
    }
  }

  /// Publishes the addresses in shared memory, where `get_record` can index them by array.
  VEXFORM_DEVICE void publish_addresses() const {
    scalar::ChunkPointers& arrays = get_block_state().tile_arrays;
    if (const std::size_t a = threadIdx.x; a < kMaxArrays) {
      arrays.inputs[a] = a < layout_.input_count ? get_input(a) : nullptr;
      arrays.outputs[a] = a < layout_.output_count ? get_output(a) : nullptr;
      arrays.input_strides[a] = layout_.arrays.input_strides[a];
      arrays.output_strides[a] = layout_.arrays.output_strides[a];
    }
    __syncthreads();
  }

  static VEXFORM_DEVICE scalar::RecordAddress get_record(std::uint32_t index) {
    return {get_block_state().tile_arrays, index};
  }

 private:
  [[nodiscard]] VEXFORM_DEVICE const std::byte* get_global_input(std::size_t array) const {
    return layout_.arrays.inputs[array] + (input_first_ * layout_.arrays.input_strides[array]);
  }
  [[nodiscard]] VEXFORM_DEVICE std::byte* get_global_output(std::size_t array) const {
    return layout_.arrays.outputs[array] + (output_first_ * layout_.arrays.output_strides[array]);
  }
  static VEXFORM_DEVICE std::byte* get_staged(std::uint32_t offset, const std::byte* global) {
    return get_shared_memory() + (sizeof(BlockState) + offset + get_misalignment(global));
  }
  [[nodiscard]] VEXFORM_DEVICE std::byte* get_staged_input(std::size_t array) const {
    return get_staged(layout_.input_offsets[array], get_global_input(array));
  }
  [[nodiscard]] VEXFORM_DEVICE std::byte* get_staged_output(std::size_t array) const {
    return layout_.output_staging == OutputStaging::kInPlace
               ? get_staged_input(array)
               : get_staged(layout_.output_offsets[array], get_global_output(array));
  }

  const TileLayout& layout_;
  std::uint64_t input_first_;
  std::uint64_t output_first_;
  std::uint32_t record_count_;
};

/// Starts the loads of the first tile, and meanwhile loads the parameters for arithmetic in T. `work` is not
/// empty.
template <class T>
VEXFORM_DEVICE void begin_tiles(const SegmentGrid& grid, const TileLayout& layout,
                                const BlockWorkItem& work) {
  Tile(layout, work, 0).start_loads();
  if (threadIdx.x != 0) return;
  BlockState& state = get_block_state();
  state.work = work;
  load_params(grid, work.segment_index, state.params);
  if constexpr (std::is_same_v<T, float>) state.float_params = round_params<T>(state.params);
}

/// Calls `process(Tile)` in every thread for each tile of the block's work, after `begin_tiles`.
template <class Process>
VEXFORM_DEVICE void for_each_tile(const TileLayout& layout, const Process& process) {
  const BlockWorkItem& work = get_block_state().work;
  for (std::uint32_t offset = 0;;) {
    __pipeline_wait_prior(0);
    __syncthreads();
    process(Tile(layout, work, offset));
    if (layout.output_staging != OutputStaging::kNone) {
      __syncthreads();  // The tile is computed.
      Tile(layout, work, offset).store();
    }
    offset += layout.tile_length;
    if (offset >= work.record_count) return;
    __syncthreads();  // The previous tile is no longer read.
    Tile(layout, work, offset).start_loads();
  }
}

/// An attribute of a tile whose components are adjacent little-endian floats or doubles.
template <class Stored, Role kRole, class Byte>
struct NativeColumn {
  Byte* first;
  std::uint32_t stride;
  bool aligned;

  [[nodiscard]] VEXFORM_DEVICE scalar::Vector<Stored> load(std::uint32_t index) const {
    const auto gather = [](const auto& load_component) -> scalar::Vector<Stored> {
      return {load_component(0), load_component(1), load_component(2),
              kRole == Role::kXyzw ? load_component(3) : 1};
    };
    const std::byte* source = first + (std::uint64_t{index} * stride);
    if (aligned) return gather([&](int c) { return reinterpret_cast<const Stored*>(source)[c]; });
    return gather([&](int c) { return vexform::load<Stored>(source + (c * sizeof(Stored))); });
  }

  VEXFORM_DEVICE void store(std::uint32_t index, const scalar::Vector<Stored>& v) const {
    const auto scatter = [&](const auto& store_component) {
      store_component(0, v.x);
      store_component(1, v.y);
      store_component(2, v.z);
      if constexpr (kRole == Role::kXyzw) store_component(3, v.w);
    };
    std::byte* destination = first + (std::uint64_t{index} * stride);
    if (aligned)
      return scatter([&](int c, Stored value) { reinterpret_cast<Stored*>(destination)[c] = value; });
    scatter([&](int c, Stored value) { vexform::store(destination + (c * sizeof(Stored)), value); });
  }
};

template <class Stored, Role kRole>
VEXFORM_DEVICE auto get_input_column(const Tile& tile, FieldLocation location, bool aligned) {
  return NativeColumn<Stored, kRole, const std::byte>{tile.get_input(location.array) + location.offset,
                                                      tile.layout().arrays.input_strides[location.array],
                                                      aligned};
}

template <class Stored, Role kRole>
VEXFORM_DEVICE auto get_output_column(const Tile& tile, FieldLocation location, bool aligned) {
  return NativeColumn<Stored, kRole, std::byte>{tile.get_output(location.array) + location.offset,
                                                tile.layout().arrays.output_strides[location.array], aligned};
}

}  // namespace vexform::cuda
