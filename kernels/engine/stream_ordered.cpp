// The stream-ordered calls of LocalEngine: argument validation, and then one backend operation.

#include "vexform/core/error.h"
#include "vexform/kernels/engine/buffer_operations.h"
#include "vexform/kernels/engine/local_engine.h"

namespace vexform {
namespace {

// Each matrix needs at least one CUDA block, and a grid has fewer than 2^31.
constexpr std::uint64_t kMaxMatrixCount = 1 << 30;

// A misaligned or inaccessible address would fault in the kernel, which destroys the CUDA context.
void check_pointer(const ComputeBackend& backend, const void* address, std::size_t alignment,
                   std::string_view argument) {
  if (address == nullptr) throw_error(Cause::kBadArgument, "{} is null", argument);
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0)
    throw_error(Cause::kBadArgument, "{} must be aligned to {} bytes, got {}", argument, alignment, address);
  backend.check_address(address, backend.memory(), argument);
}

template <class T>
void check_pointer(const ComputeBackend& backend, const T* address, std::string_view argument) {
  check_pointer(backend, address, alignof(T), argument);
}

void check_one_array(const Layout& layout, std::string_view operation) {
  if (layout.input_strides().size() != 1) {
    throw_error(Cause::kBadArgument, "{} needs a layout of one input array, got {}", operation,
                layout.input_strides().size());
  }
}

// Returns the number of output records for each input record.
std::uint64_t check_matrix_array(const MatrixArray& matrices, const Layout& layout,
                                 std::uint64_t record_count) {
  if (matrices.count == 0 || matrices.count > kMaxMatrixCount)
    throw_error(Cause::kBadArgument, "matrices.count must be from 1 to {}, got {}", kMaxMatrixCount,
                matrices.count);
  if (is_integer(matrices.type))
    throw_error(Cause::kBadArgument, "matrices.type must be float32 or float64, got {}",
                name_of(matrices.type));
  if (layout.position() == nullptr || layout.position()->role == Role::kXy)
    throw_error(Cause::kBadArgument, "a MatrixArray needs a layout with an xyz or xyzw position");
  if (matrices.mapping == MatrixArray::Mapping::kRanges) {
    if (matrices.offsets == nullptr && record_count % matrices.count != 0) {
      throw_error(Cause::kBadArgument, "without offsets, matrices.count {} must divide the record count {}",
                  matrices.count, record_count);
    }
    return 1;
  }
  if (matrices.offsets != nullptr)
    throw_error(Cause::kBadArgument, "matrices.offsets must be null for instances");
  if (record_count > (std::uint64_t{1} << 60) / layout.output_bytes() / matrices.count) {
    throw_error(Cause::kBadArgument, "the output of {} instances of {} records exceeds 2^60 bytes",
                matrices.count, record_count);
  }
  return matrices.count;
}

void enqueue_unchecked_transform(ComputeBackend& backend, const MatrixProvider& matrices,
                                 const Layout& layout, const Chunk& chunk, const EnqueueOptions& options,
                                 const ExecutionContext& context) {
  if (options.stats != nullptr) check_pointer(backend, options.stats, "options.stats");
  backend.transform({matrices,
                     layout,
                     chunk,
                     {.divide = options.divide, .arithmetic = options.arithmetic},
                     options.stats,
                     OverflowPolicy::kSaturate},
                    chunk.apply_default_stream(context));
}

}  // namespace

std::shared_ptr<ComputeBackend> LocalEngine::select_backend_to_enqueue(const Layout& layout,
                                                                       const Chunk& chunk,
                                                                       const ExecutionContext& context) {
  throw_if_cancelled(context.stop_token);
  check_inputs(layout, chunk);
  // No transfer is faster than computing in place for 0 bytes, so the auto engine leaves host memory on the
  // CPU.
  std::shared_ptr<ComputeBackend> backend = select_backend_to_borrow(0, chunk.memory);
  backend->check_chunk(layout, chunk);
  if (backend->is_host() != (chunk.memory != Memory::kDevice)) {
    throw_error(Cause::kBadArgument, "a stream-ordered call on the {} engine needs a chunk in {} memory",
                name_of(backend->id()), backend->is_host() ? "host" : "device");
  }
  return backend;
}

void LocalEngine::enqueue_transform(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                    const EnqueueOptions& options, const ExecutionContext& context) {
  check_job(transform, layout);
  check_arrays(layout, chunk);
  enqueue_unchecked_transform(*select_backend_to_enqueue(layout, chunk, context), MatrixProvider(transform),
                              layout, chunk, options, context);
}

void LocalEngine::enqueue_transform(const MatrixArray& matrices, const Layout& layout, const Chunk& chunk,
                                    const EnqueueOptions& options, const ExecutionContext& context) {
  check_arrays(layout, chunk, check_matrix_array(matrices, layout, chunk.count));
  const auto backend = select_backend_to_enqueue(layout, chunk, context);
  check_pointer(*backend, matrices.data, size_of(matrices.type), "matrices.data");
  if (matrices.offsets != nullptr) check_pointer(*backend, matrices.offsets, "matrices.offsets");
  enqueue_unchecked_transform(*backend, MatrixProvider(matrices), layout, chunk, options, context);
}

void LocalEngine::enqueue_measure(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                  BoundsAndCounts* totals, CoordinateSums* sums,
                                  const ExecutionContext& context) {
  check_has_position(layout);
  const auto backend = select_backend_to_enqueue(layout, chunk, context);
  check_pointer(*backend, totals, "totals");
  if (sums != nullptr) check_pointer(*backend, sums, "sums");
  backend->measure({MatrixProvider(transform), layout, chunk, totals, sums},
                   chunk.apply_default_stream(context));
}

void LocalEngine::enqueue_cull(const Transform& transform, const Region& region, const Layout& layout,
                               const Chunk& chunk, CullOutput output_kind, void* output,
                               std::uint64_t* selected_count, const ExecutionContext& context) {
  check_one_array(layout, "culling");
  check_one_position(layout, "culling");
  const CullParams params(transform, region);
  const CullOperation operation{params,      layout,         chunk,
                                output_kind, selected_count, static_cast<std::byte*>(output)};
  if (output_kind == CullOutput::kRecords && layout.input_span(0, 1) != layout.input_bytes())
    throw_error(Cause::kBadArgument,
                "culling to records needs a layout that covers its stride, as Layout::records does");
  const auto backend = select_backend_to_enqueue(layout, chunk, context);
  check_pointer(*backend, selected_count, "selected_count");
  if (chunk.count > 0) {
    check_pointer(*backend, output, output_kind == CullOutput::kIndices ? alignof(std::uint64_t) : 1,
                  "output");
    if (overlaps({operation.output, chunk.count * operation.item_bytes()},
                 {chunk.inputs[0], layout.input_span(0, chunk.count)}))
      throw_error(Cause::kBadArgument, "output overlaps the input records");
  }
  backend->cull(operation, chunk.apply_default_stream(context));
}

void LocalEngine::enqueue_draw(const Transform& camera, const Layout& layout, const Chunk& chunk,
                               std::span<const Triangle> triangles, const Canvas& canvas,
                               const ExecutionContext& context) {
  check_one_array(layout, "the z-buffer");
  canvas.check_capacity(1);
  triangles = select_triangles_to_draw(layout, chunk.count, triangles, canvas);
  const ProjectionParams view(camera, canvas);
  const auto backend = select_backend_to_enqueue(layout, chunk, context);
  if (!triangles.empty()) check_pointer(*backend, triangles.data(), "triangles");
  if (!canvas.depth.empty()) check_pointer(*backend, canvas.depth.data(), "canvas.depth");
  if (!canvas.index.empty()) check_pointer(*backend, canvas.index.data(), "canvas.index");
  const ExecutionContext stream_context = chunk.apply_default_stream(context);
  const SharedAllocation keys =
      backend->allocate_scratch(view.pixel_count * sizeof(DepthKey), stream_context);
  backend->draw({view, layout, chunk, triangles, reinterpret_cast<DepthKey*>(keys.get()), canvas},
                stream_context);
}

}  // namespace vexform
