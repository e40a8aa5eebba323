#include "vexform/kernels/engine/buffer_builder.h"

#include <algorithm>

#include "vexform/core/error.h"

namespace vexform {
namespace {

void check_resident_layout(const Layout& layout) {
  if (layout.position() == nullptr) throw_error(Cause::kBadArgument, "a resident buffer needs a position");
  if (std::ranges::contains(layout.attributes(), Role::kLinear, &Attribute::role))
    throw_error(Cause::kBadArgument,
                "a resident buffer cannot have a linear attribute, whose map suits one chain only");
}

// `first` is the number of the first of `triangles`.
void check_vertex_indices(std::span<const std::byte> triangles, std::uint64_t first, std::uint64_t vertices) {
  const auto get_index = [&](std::size_t i) {
    return load<std::uint32_t>(&triangles[i * sizeof(std::uint32_t)]);
  };
  const std::size_t count = triangles.size() / sizeof(std::uint32_t);
  std::uint32_t max_index = 0;
  for (std::size_t i = 0; i < count; ++i) max_index = std::max(max_index, get_index(i));
  for (std::size_t i = 0; max_index >= vertices && i < count; ++i) {
    if (get_index(i) < vertices) continue;
    throw_error(Cause::kBadData, "triangle {} has the index {}, which is not one of the {} vertices",
                first + (i / 3), get_index(i), vertices);
  }
}

}  // namespace

BufferBuilder::BufferBuilder(Store& store, std::shared_ptr<ComputeBackend> backend, const Layout& layout,
                             std::uint64_t vertices, std::uint64_t triangles,
                             SharedAllocation borrowed_records, SharedAllocation borrowed_triangles)
    : buffer_{std::move(backend),           layout, vertices, triangles, std::move(borrowed_records),
              std::move(borrowed_triangles)} {
  check_resident_layout(layout);
  if (!buffer_.records)
    buffer_.records =
        store.allocate(*buffer_.backend, vertices, layout.input_bytes(), Store::AllocationKind::kBuffer);
  if (!buffer_.triangles)
    buffer_.triangles =
        store.allocate(*buffer_.backend, triangles, sizeof(Triangle), Store::AllocationKind::kBuffer);
}

void BufferBuilder::write_bytes(std::byte* destination, std::span<const std::byte> bytes) const {
  if (destination != bytes.data()) buffer_.backend->copy_blocking(destination, bytes.data(), bytes.size());
}

void BufferBuilder::add_records(std::span<const std::byte> bytes) {
  if (bytes.size() > (buffer_.vertex_count * buffer_.layout.input_bytes()) - written_record_bytes_)
    throw_error(Cause::kBadArgument, "there are more than the {} records that were announced",
                buffer_.vertex_count);
  write_bytes(buffer_.records.get() + written_record_bytes_, bytes);
  written_record_bytes_ += bytes.size();
}

void BufferBuilder::add_triangles(std::span<const std::byte> bytes) {
  if (partial_triangle_.size() + bytes.size() >
      (buffer_.triangle_count - written_triangle_count_) * sizeof(Triangle))
    throw_error(Cause::kBadArgument, "there are more than the {} triangles that were announced",
                buffer_.triangle_count);
  const auto append_complete = [&](std::span<const std::byte> complete) {
    check_vertex_indices(complete, written_triangle_count_, buffer_.vertex_count);
    write_bytes(buffer_.triangles.get() + (written_triangle_count_ * sizeof(Triangle)), complete);
    written_triangle_count_ += complete.size() / sizeof(Triangle);
  };
  if (!partial_triangle_.empty()) {
    const std::span missing =
        bytes.first(std::min(bytes.size(), sizeof(Triangle) - partial_triangle_.size()));
    partial_triangle_.append_range(missing);
    if (partial_triangle_.size() < sizeof(Triangle)) return;
    append_complete(partial_triangle_);
    bytes = bytes.subspan(missing.size());
  }
  const std::span remainder = bytes.last(bytes.size() % sizeof(Triangle));
  append_complete(bytes.first(bytes.size() - remainder.size()));
  partial_triangle_.assign(remainder.begin(), remainder.end());
}

BufferData BufferBuilder::finish() {
  const std::uint64_t records = written_record_bytes_ / buffer_.layout.input_bytes();
  if (records < buffer_.vertex_count || written_triangle_count_ < buffer_.triangle_count) {
    throw_error(Cause::kBadArgument, "the data ends after {} of {} records and {} of {} triangles", records,
                buffer_.vertex_count, written_triangle_count_, buffer_.triangle_count);
  }
  return std::move(buffer_);
}

}  // namespace vexform
