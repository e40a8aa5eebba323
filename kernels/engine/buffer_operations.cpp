#include "vexform/kernels/engine/buffer_operations.h"

#include <algorithm>

namespace vexform {

void check_one_position(const Layout& layout, std::string_view operation) {
  const std::size_t position_count = layout.count_positions();
  if (position_count != 1)
    throw_error(Cause::kBadArgument, "{} needs one position in a record, not {}", operation, position_count);
}

std::span<const Triangle> select_triangles_to_draw(const Layout& layout, std::uint64_t vertex_count,
                                                   std::span<const Triangle> triangles,
                                                   const Canvas& canvas) {
  check_one_position(layout, "the z-buffer");
  if (canvas.primitive == Primitive::kPoints) triangles = {};
  const std::uint64_t primitive_count = triangles.empty() ? vertex_count : triangles.size();
  if (primitive_count > kMaxDrawn) {
    throw_error(Cause::kBadArgument, "the z-buffer can index at most {} points or triangles, got {}",
                kMaxDrawn, primitive_count);
  }
  return triangles;
}

BufferTransformResult transform_resident(Store& store, const std::string& handle, const Batch& batch,
                                         const BatchOptions& options,
                                         std::optional<std::uint64_t> expected_version,
                                         const ExecutionContext& context) {
  const Store::BufferSnapshot snapshot = store.find(handle);
  if (expected_version) check_version(snapshot.version, *expected_version);
  const BatchTransform batch_transform(*snapshot.contents, batch, options, context);
  auto [output, report] = batch_transform.run(store, expected_version && !batch_transform.is_output_larger()
                                                         ? Store::AllocationKind::kReplacement
                                                         : Store::AllocationKind::kBuffer);
  throw_if_cancelled(context.stop_token);
  return {expected_version ? store.replace(handle, *expected_version, std::move(output))
                           : store.add(std::move(output), snapshot.owner),
          report, batch_transform.get_first_transform()};
}

void measure_resident(const BufferData& buffer, const Batch& batch, Centroid centroid,
                      const std::function<void(const PartMeasurement&)>& on_measurement,
                      const ExecutionContext& context) {
  const ResolvedBatch resolved(buffer, batch, context);
  measure_each_segment(buffer, resolved.segments(), centroid, context,
                       [&](std::size_t part_index, const Measurement& measurement) {
                         on_measurement({measurement, *resolved.segments()[part_index].transform});
                       });
}

CullResult select_resident_points(Store& store, const BufferData& buffer, const TransformOrChain& transform,
                                  const Region& region, CullOutput output_kind,
                                  const ExecutionContext& context) {
  check_one_position(buffer.layout, "culling");
  const Batch batch = make_batch({&transform, 1});
  const CullParams params(*ResolvedBatch(buffer, batch, context).segments()[0].transform, region);
  const Chunk chunk = buffer.make_chunk();
  CullResult result;
  CullOperation operation{params, buffer.layout, chunk, output_kind, &result.item_count};
  operation.allocate_output = [&](std::uint64_t item_count) {
    result.items = store.allocate(*buffer.backend, item_count, operation.item_bytes(),
                                  output_kind == CullOutput::kIndices ? Store::AllocationKind::kScratch
                                                                      : Store::AllocationKind::kBuffer);
    return result.items.get();
  };
  buffer.backend->run_blocking(context, [&] { buffer.backend->cull(operation, context); });
  return result;
}

BufferInfo cull_resident(Store& store, const std::string& handle, const TransformOrChain& transform,
                         const Region& region, const ExecutionContext& context) {
  const Store::BufferSnapshot snapshot = store.find(handle);
  const BufferData& input = *snapshot.contents;
  if (input.triangle_count > 0) {
    throw_error(Cause::kBadArgument,
                "culling is for point clouds, and the buffer has {} triangles; ask for indices",
                input.triangle_count);
  }
  auto [records, record_count] =
      select_resident_points(store, input, transform, region, CullOutput::kRecords, context);
  throw_if_cancelled(context.stop_token);
  return store.add({input.backend, input.layout, record_count, 0, std::move(records)}, snapshot.owner);
}

DepthRenderer::DepthRenderer(Store& store, const BufferData& buffer,
                             std::span<const TransformOrChain> cameras, const Canvas& canvas,
                             ExecutionContext context)
    : store_(store), buffer_(buffer), context_(std::move(context)) {
  check_image_size(canvas.size);
  triangles_ = select_triangles_to_draw(buffer.layout, buffer.vertex_count, buffer.get_triangles(), canvas);
  const Batch batch = make_batch(cameras);
  const ResolvedBatch resolved(buffer, batch, context_, "cameras");
  for (std::size_t i = 0; i < cameras.size(); ++i)
    resolved.with_part_context(i, [&] { views_.emplace_back(*resolved.segments()[i].transform, canvas); });
}

void DepthRenderer::draw(std::size_t camera_index, const Canvas& canvas) const {
  throw_if_cancelled(context_.stop_token);
  const ProjectionParams& view = views_[camera_index];
  ComputeBackend& backend = *buffer_.backend;
  const SharedAllocation keys =
      store_.allocate(backend, view.pixel_count, sizeof(DepthKey), Store::AllocationKind::kScratch);
  backend.run_blocking(context_, [&] {
    backend.draw({view, buffer_.layout, buffer_.make_chunk(), triangles_,
                  reinterpret_cast<DepthKey*>(keys.get()), canvas},
                 context_);
  });
}

}  // namespace vexform
