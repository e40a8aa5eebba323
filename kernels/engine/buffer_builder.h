#pragma once

#include "vexform/kernels/engine/store.h"

namespace vexform {

/// A resident buffer on its way in, in pieces of any size. All its room is reserved at the start.
class BufferBuilder {
 public:
  /// `layout` is as Layout::records makes it. Given `borrowed_records` or `borrowed_triangles`, it takes no
  /// room for them, and adding that very memory only checks it.
  BufferBuilder(Store& store, std::shared_ptr<ComputeBackend> backend, const Layout& layout,
                std::uint64_t vertices, std::uint64_t triangles, SharedAllocation borrowed_records = nullptr,
                SharedAllocation borrowed_triangles = nullptr);

  /// `bytes` are the host's, or the site's.
  void add_records(std::span<const std::byte> bytes);

  /// Throws Cause::kBadData for a corner that is not one of the vertices.
  void add_triangles(std::span<const std::byte> bytes);

  /// Throws unless all has arrived.
  BufferData finish();

 private:
  void write_bytes(std::byte* destination, std::span<const std::byte> bytes) const;

  BufferData buffer_;
  std::uint64_t written_record_bytes_ = 0;
  std::uint64_t written_triangle_count_ = 0;
  std::vector<std::byte> partial_triangle_;  // The start of a triangle that the last piece split.
};

}  // namespace vexform
