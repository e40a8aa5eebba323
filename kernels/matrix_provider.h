#pragma once

#include <span>
#include <variant>
#include <vector>

#include "vexform/core/resident/batch.h"
#include "vexform/kernels/common/transform_params.h"

namespace vexform {

/// Consecutive input records, and the index of the first output record that they produce.
struct SegmentRange {
  Range input;
  std::uint64_t output_first = 0;

  /// Returns these records of `chunk`.
  [[nodiscard]] Chunk select_records(const Layout& layout, const Chunk& chunk) const {
    Chunk records = chunk.slice(layout, input.first, input.count);
    if (output_first != input.first) records.outputs = chunk.slice(layout, output_first, input.count).outputs;
    return records;
  }
};

/// Records that share one transform.
struct TransformSegment : SegmentRange {
  const Transform* transform = nullptr;
};

/// A part of a segment that is short enough for one task.
struct SegmentSlice : SegmentRange {
  std::size_t segment_index = 0;
};

/// Returns the records that `matrices[index]` transforms, in a chunk of `record_count` records.
VEXFORM_INLINE SegmentRange get_segment_range(const MatrixArray& matrices, std::uint64_t index,
                                              std::uint64_t record_count) {
  if (matrices.mapping == MatrixArray::Mapping::kInstances) return {{0, record_count}, index * record_count};
  if (matrices.offsets == nullptr) {
    const std::uint64_t length = record_count / matrices.count;
    return {{index * length, length}, index * length};
  }
  const std::uint64_t end = std::min(matrices.offsets[index + 1], record_count);
  const std::uint64_t first = std::min(matrices.offsets[index], end);
  return {{first, end - first}, first};
}

/// Assigns a matrix to each record of an operation, as a list of segments. It owns nothing.
class MatrixProvider {
 public:
  using Source = std::variant<const Transform*, std::span<const TransformSegment>, MatrixArray>;

  /// One segment of all the records.
  explicit MatrixProvider(const Transform& transform) : source_(&transform) {}

  /// Segments in host memory. For a transform, their outputs must be disjoint and in ascending order.
  explicit MatrixProvider(std::span<const TransformSegment> segments) : source_(segments) {}

  /// One segment for each matrix, in the backend's memory.
  explicit MatrixProvider(const MatrixArray& matrices) : source_(matrices) {}

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] std::size_t segment_count() const;

  // The functions below read a MatrixArray on the host.

  [[nodiscard]] SegmentRange get_range(std::size_t segment_index, std::uint64_t record_count) const;

  /// Replaces the members of `params` that depend on the matrix.
  void load_params(std::size_t segment_index, TransformParams& params) const;

  /// Starts to bring what `load_params` will read into the cache.
  void prefetch_params(std::size_t segment_index) const;

  /// Splits the segments into slices of at most `max_length` records, in order. An empty segment gives none.
  [[nodiscard]] std::vector<SegmentSlice> split_segments(std::uint64_t record_count,
                                                         std::uint64_t max_length) const;

 private:
  Source source_;
};

}  // namespace vexform
