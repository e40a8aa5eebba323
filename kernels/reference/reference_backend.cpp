#include "vexform/kernels/reference/reference_backend.h"

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/kernels/common/raster.h"
#include "vexform/kernels/common/scalar_loops.h"

namespace vexform {

void ReferenceBackend::copy(void* destination, const void* source, std::size_t size,
                            const ExecutionContext& /*context*/) {
  std::copy_n(static_cast<const std::byte*>(source), size, static_cast<std::byte*>(destination));
}

void ReferenceBackend::transform(const TransformOperation& operation, const ExecutionContext& /*context*/) {
  const Layout& layout = operation.layout;
  TransformParams params = operation.make_params();
  for (std::size_t i = 0; i < operation.matrices.segment_count(); ++i) {
    operation.matrices.load_params(i, params);
    const Chunk records =
        operation.matrices.get_range(i, operation.chunk.count).select_records(layout, operation.chunk);
    TransformStats stats = visit_arithmetic(operation.get_arithmetic(), [&]<class T>(T /*zero*/) {
      return scalar::transform_records(round_params<T>(params), layout, records);
    });
    finalize_stats(stats, layout, records.count);
    if (operation.stats != nullptr) operation.stats[i] = stats;
  }
}

void ReferenceBackend::measure(const MeasureOperation& operation, const ExecutionContext& /*context*/) {
  TransformParams params;
  for (std::size_t i = 0; i < operation.matrices.segment_count(); ++i) {
    operation.matrices.load_params(i, params);
    const SegmentRange range = operation.matrices.get_range(i, operation.chunk.count);
    Measurement measurement;
    scalar::measure_records(params, operation.layout, range.select_records(operation.layout, operation.chunk),
                            operation.get_centroid_mode(), measurement);
    operation.store_result(i, measurement);
  }
}

void ReferenceBackend::cull(const CullOperation& operation, const ExecutionContext& /*context*/) {
  const scalar::PositionReader positions(operation.layout, operation.chunk);
  std::vector<std::uint64_t> indices;
  for (std::uint64_t i = 0; i < positions.size(); ++i) {
    if (is_inside(operation.params, positions.read(i))) indices.push_back(i);
  }
  std::byte* output = operation.prepare_output(indices.size());
  for (const std::uint64_t& index : indices) {
    const std::byte* item = operation.output_kind == CullOutput::kIndices
                                ? reinterpret_cast<const std::byte*>(&index)
                                : operation.chunk.inputs[0] + (index * operation.item_bytes());
    output = std::copy_n(item, operation.item_bytes(), output);
  }
}

void ReferenceBackend::draw(const DrawOperation& operation, const ExecutionContext& context) {
  const auto& [view, layout, chunk, triangles, keys, canvas] = operation;
  const scalar::PositionReader positions(layout, chunk);
  std::fill_n(keys, view.pixel_count, kEmptyKey);
  const auto plot = [&](std::uint32_t pixel, DepthKey key) { keys[pixel] = std::min(keys[pixel], key); };
  for (std::uint32_t i = 0; i < (triangles.empty() ? chunk.count : triangles.size()); ++i) {
    throw_if_cancelled(context.stop_token);
    if (triangles.empty()) {
      draw_point(view, project_homogeneous(view, positions.read(i)), i, plot);
    } else {
      scalar::TriangleRasterizer(view, positions, triangles[i]).draw(i, {}, plot);
    }
  }
  const UnpackDepthKeys unpack = make_key_unpacker(keys, view, canvas);
  for (std::size_t pixel = 0; pixel < view.pixel_count; ++pixel) unpack(pixel);
}

void ReferenceBackend::remap_triangles(const RemapTriangles& remap, std::uint64_t output_count,
                                       const ExecutionContext& /*context*/) {
  remap(0, output_count);
}

}  // namespace vexform
