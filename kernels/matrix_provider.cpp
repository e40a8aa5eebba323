#include "vexform/kernels/matrix_provider.h"

#include <algorithm>

namespace vexform {
namespace {

using SegmentList = std::span<const TransformSegment>;

}  // namespace

std::size_t MatrixProvider::segment_count() const {
  if (const auto* segments = std::get_if<SegmentList>(&source_)) return segments->size();
  if (const auto* matrices = std::get_if<MatrixArray>(&source_)) return matrices->count;
  return 1;
}

SegmentRange MatrixProvider::get_range(std::size_t segment_index, std::uint64_t record_count) const {
  if (const auto* segments = std::get_if<SegmentList>(&source_))
    return static_cast<const SegmentRange&>((*segments)[segment_index]);
  if (const auto* matrices = std::get_if<MatrixArray>(&source_))
    return get_segment_range(*matrices, segment_index, record_count);
  return {{0, record_count}, 0};
}

void MatrixProvider::load_params(std::size_t segment_index, TransformParams& params) const {
  if (const auto* segments = std::get_if<SegmentList>(&source_)) {
    set_transform(params, *(*segments)[segment_index].transform);
  } else if (const auto* matrices = std::get_if<MatrixArray>(&source_)) {
    set_matrix(params, *matrices, segment_index);
  } else {
    set_transform(params, *std::get<const Transform*>(source_));
  }
}

// A MatrixArray is contiguous, so the hardware prefetcher covers it.
void MatrixProvider::prefetch_params(std::size_t segment_index) const {
  const auto* segments = std::get_if<SegmentList>(&source_);
  for (std::size_t offset = 0; segments != nullptr && offset < sizeof(Transform); offset += 64)
    __builtin_prefetch(reinterpret_cast<const std::byte*>((*segments)[segment_index].transform) + offset);
}

std::vector<SegmentSlice> MatrixProvider::split_segments(std::uint64_t record_count,
                                                         std::uint64_t max_length) const {
  std::vector<SegmentSlice> slices;
  slices.reserve(segment_count());
  for (std::size_t i = 0; i < segment_count(); ++i) {
    const auto [input, output_first] = get_range(i, record_count);
    for (std::uint64_t offset = 0; offset < input.count; offset += max_length)
      slices.push_back(
          {{{input.first + offset, std::min(max_length, input.count - offset)}, output_first + offset}, i});
  }
  return slices;
}

}  // namespace vexform
