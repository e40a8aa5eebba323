#pragma once

#include <cstdint>

#include "vexform/core/encoding.h"

namespace vexform {

/// The matrices of a batch, stored in the same memory space as the records. It owns nothing.
///
/// Each matrix is 16 values in row-major order, for column vectors. One whose last row is not 0 0 0 1 is
/// projective. It has no camera, so only a point with w = 0 has no image.
struct MatrixArray {
  enum class Mapping : std::uint8_t {
    /// Matrix i transforms the i-th range of the records, and each record keeps its index.
    kRanges,
    /// Every matrix transforms all N records. Matrix i writes output records [i * N, (i + 1) * N).
    kInstances,
  };

  const void* data = nullptr;
  std::uint64_t count = 0;
  Scalar type = Scalar::kFloat64;  ///< kFloat32 or kFloat64.
  Mapping mapping = Mapping::kRanges;

  /// For kRanges: `count + 1` non-decreasing record indices, in the same memory space. Range i is
  /// [offsets[i], offsets[i + 1]), clamped to the chunk, and records in no range are not written.
  /// If null, the ranges have equal lengths, and `count` must divide the number of records.
  const std::uint64_t* offsets = nullptr;
};

}  // namespace vexform
