#pragma once

#include <functional>

#include "vexform/core/measurement.h"
#include "vexform/core/resident/resident_buffer.h"
#include "vexform/kernels/common/depth_key.h"
#include "vexform/kernels/matrix_provider.h"

// The arguments of each operation of a ComputeBackend. They have been validated, and they own nothing.
// Pointers are to the backend's memory. Those marked "result" may also be to host memory.

namespace vexform {

/// Whether the caller processes other chunks of the same job on other threads.
enum class CallerConcurrency : std::uint8_t { kSerial, kParallel };

struct TransformOperation {
  MatrixProvider matrices;
  const Layout& layout;
  const Chunk& chunk;
  Options options;

  /// Result: the finalized statistics of each segment. Null skips them.
  TransformStats* stats = nullptr;

  OverflowPolicy overflow_policy = OverflowPolicy::kKeepInput;
  CallerConcurrency concurrency = CallerConcurrency::kSerial;

  [[nodiscard]] Arithmetic get_arithmetic() const { return select_arithmetic(options.arithmetic, layout); }

  /// Returns the parameters that every segment shares, for MatrixProvider::load_params.
  [[nodiscard]] TransformParams make_params() const {
    return make_transform_params(layout, options, overflow_policy);
  }
};

struct MeasureOperation {
  MatrixProvider matrices;
  const Layout& layout;
  const Chunk& chunk;
  BoundsAndCounts* totals;  ///< Result: one for each segment.
  CoordinateSums* sums;     ///< Result: one for each segment. Null skips the centroid.

  [[nodiscard]] Centroid get_centroid_mode() const {
    return sums != nullptr ? Centroid::kCompute : Centroid::kSkip;
  }

  /// For a backend that computes on the host.
  void store_result(std::size_t segment_index, const Measurement& measurement) const {
    totals[segment_index] = static_cast<const BoundsAndCounts&>(measurement);
    if (sums != nullptr) sums[segment_index] = measurement.sums;
  }
};

/// What culling writes for each selected point, in input order.
enum class CullOutput : std::uint8_t {
  kIndices,  ///< Its index, as a std::uint64_t.
  kRecords,  ///< Its entire record, untransformed.
};

/// `layout` has one input array and one position.
struct CullOperation {
  const CullParams& params;
  const Layout& layout;
  const Chunk& chunk;
  CullOutput output_kind;
  std::uint64_t* selected_count;  ///< Result.

  /// Has capacity for `chunk.count` items. If null, the call waits for the number of selected points, and
  /// passes it once to `allocate_output`.
  std::byte* output = nullptr;
  std::function<std::byte*(std::uint64_t item_count)> allocate_output;

  [[nodiscard]] std::size_t item_bytes() const {
    return output_kind == CullOutput::kIndices ? sizeof(std::uint64_t) : layout.input_bytes();
  }

  /// For a backend that computes on the host: stores `item_count`, and returns the memory for that many
  /// items.
  [[nodiscard]] std::byte* prepare_output(std::uint64_t item_count) const {
    *selected_count = item_count;
    return allocate_output ? allocate_output(item_count) : output;
  }
};

/// `layout` has one input array and one position.
struct DrawOperation {
  const ProjectionParams& view;
  const Layout& layout;
  const Chunk& chunk;

  /// If empty, the points are drawn. A triangle with a vertex index outside the chunk is skipped.
  std::span<const Triangle> triangles;

  DepthKey* keys;        ///< Scratch memory for the z-buffer: `view.pixel_count` keys.
  const Canvas& canvas;  ///< Result: the images of this one camera.
};

}  // namespace vexform
