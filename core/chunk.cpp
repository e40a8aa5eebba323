#include "vexform/core/chunk.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "vexform/core/error.h"

namespace vexform {
namespace {

struct StridedRange {
  std::uintptr_t start;
  std::uint64_t size;
  std::uint64_t stride;
  std::uint64_t extent;

  // Views with one stride can share a span and no byte, as two columns of one table do.
  [[nodiscard]] bool meets(const StridedRange& other) const {
    if (start > other.start) return other.meets(*this);
    const std::uint64_t distance = other.start - start;
    if (distance >= size) return false;
    const std::uint64_t phase = distance % stride;
    return stride != other.stride || phase < extent || phase + other.extent > stride;
  }
};

StridedRange get_input_range(const Layout& layout, const Chunk& chunk, std::size_t array) {
  return {reinterpret_cast<std::uintptr_t>(chunk.inputs[array]), layout.input_span(array, chunk.count),
          layout.input_strides()[array], layout.input_span(array, 1)};
}

StridedRange get_output_range(const Layout& layout, const Chunk& chunk, std::size_t array,
                              std::uint64_t count) {
  return {reinterpret_cast<std::uintptr_t>(chunk.outputs[array]), layout.output_span(array, count),
          layout.output_strides()[array], layout.output_span(array, 1)};
}

}  // namespace

Chunk::Chunk(std::uint64_t count, std::initializer_list<const void*> inputs,
             std::initializer_list<void*> outputs, Memory memory)
    : count(count), memory(memory) {
  if (std::max(inputs.size(), outputs.size()) > kMaxArrays) {
    throw_error(Cause::kBadArgument, "more than {} arrays", kMaxArrays);
  }
  std::ranges::transform(inputs, this->inputs.begin(),
                         [](const void* base) { return static_cast<const std::byte*>(base); });
  std::ranges::transform(outputs, this->outputs.begin(),
                         [](void* base) { return static_cast<std::byte*>(base); });
}

void Chunk::assign_output_pointers(const Layout& layout, std::byte* base) {
  for (std::size_t a = 0; a < layout.output_strides().size(); ++a) {
    outputs[a] = base;
    base += count * layout.output_strides()[a];
  }
}

void check_inputs(const Layout& layout, const Chunk& chunk) {
  for (std::size_t in = 0; in < layout.input_strides().size(); ++in) {
    if (chunk.count > 0 && chunk.inputs[in] == nullptr)
      throw_error(Cause::kBadArgument, "input {} is null", in);
  }
}

bool check_arrays(const Layout& layout, const Chunk& chunk, std::uint64_t instance_count) {
  check_inputs(layout, chunk);
  const std::uint64_t output_count = instance_count * chunk.count;
  bool in_place = false;
  for (std::size_t out = 0; chunk.count > 0 && out < layout.output_strides().size(); ++out) {
    if (chunk.outputs[out] == nullptr) throw_error(Cause::kBadArgument, "output {} is null", out);
    const StridedRange written = get_output_range(layout, chunk, out, output_count);
    for (std::size_t other = 0; other < out; ++other) {
      if (written.meets(get_output_range(layout, chunk, other, output_count)))
        throw_error(Cause::kBadArgument, "output {} overlaps output {}", out, other);
    }
    for (std::size_t in = 0; in < layout.input_strides().size(); ++in) {
      const bool same_array = instance_count == 1 && in == out && chunk.inputs[in] == chunk.outputs[out];
      if (same_array && layout.supports_in_place()) {
        in_place = true;
      } else if (same_array) {
        throw_error(
            Cause::kBadArgument,
            "output {0} overlaps input {0}; in place, every array must keep its strides and the size of its "
            "types",
            out);
      } else if (written.meets(get_input_range(layout, chunk, in))) {
        throw_error(
            Cause::kBadArgument,
            "output {} overlaps input {}; in place, they must be the same array with types of the same size",
            out, in);
      }
    }
  }
  return in_place;
}

bool overlaps(std::span<const std::byte> a, std::span<const std::byte> b) {
  return !a.empty() && !b.empty() && std::less()(a.data(), b.data() + b.size()) &&
         std::less()(b.data(), a.data() + a.size());
}

Buffer Buffer::on_host(std::size_t size) {
  static constexpr std::size_t kCacheLine = 64;
  static constexpr std::size_t kHugePage = 2 << 20;
  // glibc cannot reuse a freed block for an aligned one of the same size, so its heap would grow with each.
  if (size > std::numeric_limits<std::size_t>::max() - kCacheLine) throw std::bad_alloc();
  std::size_t padded = size + kCacheLine - 1;
  void* const block = ::operator new(padded);
  void* start = block;
  std::align(kCacheLine, size, start, padded);
  ASAN_POISON_MEMORY_REGION(static_cast<std::byte*>(start) + size, padded - size);

  // Huge pages take a tenth of the time to touch for the first time.
  void* pages = start;
  std::size_t room = size;
  if (size >= 4 * kHugePage && std::align(kHugePage, 0, pages, room) != nullptr)
    madvise(pages, room / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {{static_cast<std::byte*>(start), [block](std::byte* /*bytes*/) { ::operator delete(block); }},
          size};
}

}  // namespace vexform
