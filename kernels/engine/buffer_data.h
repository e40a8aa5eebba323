#pragma once

#include "vexform/kernels/compute_backend.h"

namespace vexform {

/// The records and triangles of a resident buffer, in the memory of `backend`. Immutable once it is built.
struct BufferData {
  std::shared_ptr<ComputeBackend> backend;
  Layout layout;
  std::uint64_t vertex_count = 0;
  std::uint64_t triangle_count = 0;
  SharedAllocation records;
  SharedAllocation triangles;

  [[nodiscard]] BufferInfo make_info(const std::string& handle, std::uint64_t version) const {
    return {handle, version, layout, vertex_count, triangle_count, backend->id()};
  }

  [[nodiscard]] Chunk make_chunk(std::byte* output = nullptr) const {
    return {vertex_count, records.get(), output, backend->memory()};
  }

  [[nodiscard]] std::span<const Triangle> get_triangles() const {
    return {reinterpret_cast<const Triangle*>(triangles.get()), triangle_count};
  }

  /// Returns the bytes of a range of records and of a range of triangles. Throws Cause::kBadArgument if
  /// either range exceeds the buffer.
  [[nodiscard]] std::array<std::span<const std::byte>, 2> get_bytes(const Range& vertex_range,
                                                                    const Range& triangle_range) const {
    check_range(vertex_range, vertex_count, "vertices");
    check_range(triangle_range, triangle_count, "triangles");
    const std::size_t stride = layout.input_bytes();
    return {std::span<const std::byte>(records.get() + (vertex_range.first * stride),
                                       vertex_range.count * stride),
            std::as_bytes(get_triangles().subspan(triangle_range.first, triangle_range.count))};
  }
};

}  // namespace vexform
