#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>

#include "vexform/core/execution_context.h"
#include "vexform/core/layout.h"

namespace vexform {

enum class Memory : std::uint8_t {
  kHost,
  kPinned,  ///< Host memory that the GPU can copy directly, as from Engine::allocate.
  kDevice,
};

/// Some records of a Layout: where each of its arrays starts. It owns nothing.
///
/// An output may be its input (in place) if the layout keeps its shape. Otherwise the bytes that
/// are written must not be bytes that are read.
struct Chunk {
  std::uint64_t count = 0;
  std::array<const std::byte*, kMaxArrays> inputs{};
  std::array<std::byte*, kMaxArrays> outputs{};
  Memory memory = Memory::kHost;
  void* stream = nullptr;  ///< For kDevice: the cudaStream_t that the work is ordered on.

  Chunk() = default;

  /// One array. `measure` needs no output.
  Chunk(std::uint64_t count, const void* input, void* output = nullptr, Memory memory = Memory::kHost)
      : count(count),
        inputs{static_cast<const std::byte*>(input)},
        outputs{static_cast<std::byte*>(output)},
        memory(memory) {}

  /// Several arrays, in the layout's order.
  Chunk(std::uint64_t count, std::initializer_list<const void*> inputs, std::initializer_list<void*> outputs,
        Memory memory = Memory::kHost);

  /// Records `first` to `first + length`.
  [[nodiscard]] Chunk slice(const Layout& layout, std::uint64_t first, std::uint64_t length) const {
    Chunk part = *this;
    part.count = length;
    for (std::size_t a = 0; a < layout.input_strides().size(); ++a) {
      part.inputs[a] += first * layout.input_strides()[a];
    }
    for (std::size_t a = 0; a < layout.output_strides().size(); ++a) {
      if (outputs[a] != nullptr) part.outputs[a] += first * layout.output_strides()[a];
    }
    return part;
  }

  /// Returns `context` with this chunk's stream as its default, if the chunk is in device memory.
  [[nodiscard]] ExecutionContext apply_default_stream(ExecutionContext context) const {
    if (memory == Memory::kDevice && !context.stream) context.stream = stream;
    return context;
  }

  /// Lays the output arrays end to end from `base`, in `count * layout.output_bytes()` bytes.
  void assign_output_pointers(const Layout& layout, std::byte* base);
};

/// Throws Cause::kBadArgument if an input that `layout` names is null.
void check_inputs(const Layout& layout, const Chunk& chunk);

/// Checks the inputs, the outputs and their overlap, and returns whether any output is its own input.
/// Each output array holds `instance_count * chunk.count` records.
bool check_arrays(const Layout& layout, const Chunk& chunk, std::uint64_t instance_count = 1);

/// Whether the two ranges share a byte.
bool overlaps(std::span<const std::byte> a, std::span<const std::byte> b);

/// Uninitialised host memory, aligned to a cache line, and released by whoever supplied it.
struct Buffer {
  std::unique_ptr<std::byte, std::function<void(std::byte*)>> bytes;
  std::size_t size = 0;
  Memory memory = Memory::kHost;

  static Buffer on_host(std::size_t size);
  [[nodiscard]] std::byte* data() const { return bytes.get(); }
};

}  // namespace vexform
