#pragma once

#include "vexform/kernels/engine/batch_transform.h"

// The operations on a buffer in a Store, which LocalEngine and the server both call. Each waits for its work.
// After a stop request they throw Cause::kCancelled, and create or change no buffer.

namespace vexform {

/// Throws Cause::kBadArgument, naming `operation`, unless each record has exactly one position.
void check_one_position(const Layout& layout, std::string_view operation);

/// Returns `triangles`, or none if `canvas` asks for points. Throws Cause::kBadArgument if the z-buffer
/// cannot draw this layout or this many primitives.
std::span<const Triangle> select_triangles_to_draw(const Layout& layout, std::uint64_t vertex_count,
                                                   std::span<const Triangle> triangles, const Canvas& canvas);

struct BufferTransformResult {
  BufferInfo buffer;
  Report report;
  Transform transform;  ///< Of the first part.
};

/// Transforms into a new buffer of the same owner or, if `expected_version` is set, in place.
///
/// A transform in place writes new memory, which then replaces the old. So a failure leaves the buffer
/// unchanged, and a concurrent reader sees one version throughout.
BufferTransformResult transform_resident(Store& store, const std::string& handle, const Batch& batch,
                                         const BatchOptions& options,
                                         std::optional<std::uint64_t> expected_version,
                                         const ExecutionContext& context);

/// Calls `on_measurement` for each part, in order.
void measure_resident(const BufferData& buffer, const Batch& batch, Centroid centroid,
                      const std::function<void(const PartMeasurement&)>& on_measurement,
                      const ExecutionContext& context);

/// Selected indices or records, in the backend's memory.
struct CullResult {
  SharedAllocation items;
  std::uint64_t item_count = 0;
};

/// Indices count as scratch memory against the quota of `store`, and records as a buffer.
CullResult select_resident_points(Store& store, const BufferData& buffer, const TransformOrChain& transform,
                                  const Region& region, CullOutput output_kind,
                                  const ExecutionContext& context);

/// Adds a buffer of the selected records to `store`.
BufferInfo cull_resident(Store& store, const std::string& handle, const TransformOrChain& transform,
                         const Region& region, const ExecutionContext& context);

/// The resolved and validated cameras of one draw call. `store` and `buffer` must outlive it.
class DepthRenderer {
 public:
  /// Reads the settings of `canvas`, and not its spans.
  DepthRenderer(Store& store, const BufferData& buffer, std::span<const TransformOrChain> cameras,
                const Canvas& canvas, ExecutionContext context);

  [[nodiscard]] std::size_t camera_count() const { return views_.size(); }

  /// `canvas` holds the images of that one camera.
  void draw(std::size_t camera_index, const Canvas& canvas) const;

 private:
  Store& store_;
  const BufferData& buffer_;
  ExecutionContext context_;
  std::span<const Triangle> triangles_;
  std::vector<ProjectionParams> views_;
};

}  // namespace vexform
