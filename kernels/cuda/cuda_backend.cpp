#include "vexform/kernels/cuda/cuda_backend.h"

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/kernels/cpu/parallel_for.h"
#include "vexform/kernels/cuda/cuda_resources.h"
#include "vexform/kernels/cuda/kernels.h"

namespace vexform::cuda {
namespace {

cudaStream_t get_stream(const ExecutionContext& context) {
  return static_cast<cudaStream_t>(context.stream.value_or(cudaStreamPerThread));
}

cudaPointerAttributes get_pointer_attributes(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "identifying an address");
  return attributes;
}

bool is_device_accessible(const cudaPointerAttributes& attributes) {
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

// The context, the stream and the scratch memory of one operation. The memory is released in stream order.
class StreamScope {
 public:
  StreamScope(ComputeBackend& backend, int device_index, const ExecutionContext& context)
      : backend_(backend), context_(context), device_scope_(device_index) {}

  [[nodiscard]] cudaStream_t stream() const { return get_stream(context_); }

  template <class T>
  T* allocate(std::size_t count) {
    return reinterpret_cast<T*>(
        scratch_.emplace_back(backend_.allocate_scratch(count * sizeof(T), context_)).get());
  }

  AllocateScratch get_allocator() {
    return [this](std::size_t size) { return allocate<std::byte>(size); };
  }

  void fill(void* destination, int value, std::size_t size) const {
    check(cudaMemsetAsync(destination, value, size, stream()), "clearing memory");
  }

  /// CUDA has read pageable memory when the copy is enqueued, so `items` need not outlive the call.
  template <class T>
  const T* upload(std::span<const T> items) {
    T* copy = allocate<T>(items.size());
    backend_.copy(copy, items.data(), items.size_bytes(), context_);
    return copy;
  }

  /// Returns device memory for a result: `result` itself, or scratch memory that `download_results` copies to
  /// it.
  template <class T>
  T* stage_result(T* result, std::size_t count) {
    if (result == nullptr || count == 0) return nullptr;
    if (is_device_accessible(get_pointer_attributes(result))) return result;
    T* staged = allocate<T>(count);
    downloads_.push_back({result, staged, count * sizeof(T)});
    return staged;
  }

  void download_results() {
    for (const auto& [destination, source, size] : std::exchange(downloads_, {}))
      backend_.copy(destination, source, size, context_);
  }

 private:
  struct Download {
    void* destination;
    const void* source;
    std::size_t size;
  };

  ComputeBackend& backend_;
  const ExecutionContext& context_;
  DeviceScope device_scope_;
  std::vector<SharedAllocation> scratch_;
  std::vector<Download> downloads_;
};

// The segments of an operation, in the form that the kernels read.
struct DeviceSegments {
  Chunk chunk;
  SegmentGrid grid;
  std::uint64_t total_length;  // Of all segments.

  // `shared_params` are the members that do not depend on the matrix.
  DeviceSegments(const MatrixProvider& provider, const TransformParams& shared_params, const Layout& layout,
                 const Chunk& records, StreamScope& scope)
      : chunk(records), grid{.params = shared_params}, total_length(records.count) {
    grid.segment_count = provider.segment_count();
    if (const auto* matrices = std::get_if<MatrixArray>(&provider.source())) {
      grid.matrices = *matrices;
      grid.offsets = matrices->offsets;
      if (matrices->mapping == MatrixArray::Mapping::kInstances) total_length *= matrices->count;
    } else if (grid.segment_count == 1) {
      provider.load_params(0, grid.params);
      chunk = provider.get_range(0, records.count).select_records(layout, records);
      total_length = chunk.count;
    } else {
      upload_list(provider, scope);
    }
    grid.record_count = chunk.count;
  }

  [[nodiscard]] bool is_uniform() const { return grid.segments == nullptr && grid.matrices.data == nullptr; }

 private:
  void upload_list(const MatrixProvider& provider, StreamScope& scope) {
    const std::size_t count = grid.segment_count;
    const Buffer storage = Buffer::on_host(count * sizeof(DeviceSegment));
    const std::span segments(reinterpret_cast<DeviceSegment*>(storage.data()), count);
    cpu::parallel_for_ranges(count, 1024, [&](const Range& task) {
      for (std::size_t i = task.first; i < task.end(); ++i)
        provider.load_params(
            i, std::construct_at(&segments[i], grid.params, provider.get_range(i, chunk.count))->params);
    });
    std::vector<std::uint64_t> offsets(count);
    total_length = 0;
    for (std::size_t i = 0; i < count; ++i)
      offsets[i] = std::exchange(total_length, total_length + provider.get_range(i, chunk.count).input.count);
    grid.segments = scope.upload<DeviceSegment>(segments);
    grid.offsets = scope.upload<std::uint64_t>(offsets);
  }
};

class CudaBackend final : public ComputeBackend {
 public:
  CudaBackend(const Device& device, const CudaTuning& tuning)
      : ComputeBackend(Backend::kCuda, Memory::kDevice),
        tuning_(tuning),
        device_index_(device.index),
        multiprocessor_count_(device.properties.multiProcessorCount),
        pool_(device) {}

  SharedAllocation allocate_bytes(std::size_t size) override { return pool_.allocate_shared(size); }

  SharedAllocation allocate_scratch(std::size_t size, const ExecutionContext& context) override {
    if (size == 0) return nullptr;
    ScratchAllocator* allocator = context.allocator != nullptr ? context.allocator : &pool_;
    cudaStream_t stream = get_stream(context);
    void* address = allocator->allocate(size, stream);
    if (address == nullptr)
      throw_error(Cause::kExhausted, "context.allocator returned null for {} bytes", size);
    return {static_cast<std::byte*>(address),
            [=](std::byte* released) { allocator->deallocate(released, size, stream); }};
  }

  // A kernel that touched an inaccessible address would destroy the context, and with it every resident
  // buffer.
  void check_address(const void* address, Memory memory, std::string_view argument) const override {
    const DeviceScope scope(device_index_);
    const cudaPointerAttributes attributes = get_pointer_attributes(address);
    if (memory == Memory::kDevice && !is_device_accessible(attributes))
      throw_error(Cause::kBadArgument, "{} must be in device memory, but {} is a host address", argument,
                  address);
    if (attributes.type != cudaMemoryTypeDevice) return;
    if (memory != Memory::kDevice) {
      throw_error(Cause::kBadArgument,
                  "{} is given as host memory, but {} is on GPU {}; pass Memory::kDevice", argument, address,
                  attributes.device);
    }
    if (attributes.device != device_index_) {
      throw_error(Cause::kBadArgument, "{} is on GPU {}, but the engine is on GPU {}", argument,
                  attributes.device, device_index_);
    }
  }

  void synchronize(const ExecutionContext& context) override {
    const DeviceScope scope(device_index_);
    check(cudaStreamSynchronize(get_stream(context)), "running a kernel or a copy");
  }

  void copy(void* destination, const void* source, std::size_t size,
            const ExecutionContext& context) override {
    if (size == 0) return;
    const DeviceScope scope(device_index_);
    check(cudaMemcpyAsync(destination, source, size, cudaMemcpyDefault, get_stream(context)), "copying");
  }

  void transform(const TransformOperation& operation, const ExecutionContext& context) override {
    if (operation.matrices.segment_count() == 0) return;
    StreamScope scope(*this, device_index_, context);
    const Layout& layout = operation.layout;
    const Arithmetic arithmetic = operation.get_arithmetic();
    DeviceSegments segments(operation.matrices, operation.make_params(), layout, operation.chunk, scope);
    SegmentGrid& grid = segments.grid;
    if (operation.stats == nullptr && segments.is_uniform() &&
        try_launch_packed_transform(grid.params, arithmetic, layout, segments.chunk, scope.stream()))
      return;
    const TileLayout tiles(layout, segments.chunk, true, tuning_.tile_bytes);
    grid.assign_blocks(segments.total_length, tiles.tile_length, tuning_.tiles_per_block,
                       multiprocessor_count_);
    TransformStats* stats = scope.stage_result(operation.stats, grid.segment_count);
    if (stats != nullptr) launch_for_each(grid.segment_count, InitializeStats{grid, stats}, scope.stream());
    launch_transform(grid, tiles, layout, arithmetic, stats, scope.stream());
    scope.download_results();
  }

  void measure(const MeasureOperation& operation, const ExecutionContext& context) override {
    StreamScope scope(*this, device_index_, context);
    const Layout& layout = operation.layout;
    DeviceSegments segments(operation.matrices, {}, layout, operation.chunk, scope);
    SegmentGrid& grid = segments.grid;
    const TileLayout tiles(layout, segments.chunk, false, tuning_.tile_bytes);
    // A measurement has a costlier block reduction than a transform, so its blocks take more tiles.
    const unsigned summed_per_tile =
        (tiles.tile_length + kBlockThreads - 1) / kBlockThreads * layout.count_positions();
    grid.assign_blocks(segments.total_length, tiles.tile_length,
                       std::min(4 * tuning_.tiles_per_block, kMaxSummedPerThread / summed_per_tile),
                       multiprocessor_count_);
    BoundsAndCounts* totals = scope.stage_result(operation.totals, grid.segment_count);
    CoordinateSums* sums = scope.stage_result(operation.sums, grid.segment_count);
    launch_for_each(grid.segment_count, InitializeMeasurements{totals}, scope.stream());
    if (sums != nullptr) scope.fill(sums, 0, grid.segment_count * sizeof(CoordinateSums));
    launch_measure(grid, tiles, layout, totals, sums, scope.stream());
    scope.download_results();
  }

  void cull(const CullOperation& operation, const ExecutionContext& context) override {
    StreamScope scope(*this, device_index_, context);
    std::byte* output = operation.allocate_output
                            ? scope.allocate<std::byte>(operation.chunk.count * operation.item_bytes())
                            : operation.output;
    std::uint64_t* selected_count = scope.stage_result(operation.selected_count, 1);
    if (operation.chunk.count == 0) {
      scope.fill(selected_count, 0, sizeof(std::uint64_t));
    } else {
      launch_cull(operation, output, selected_count, scope.get_allocator(), get_resident_block_count(),
                  scope.stream());
    }
    scope.download_results();
    if (!operation.allocate_output) return;
    synchronize(context);
    copy(operation.allocate_output(*operation.selected_count), output,
         *operation.selected_count * operation.item_bytes(), context);
  }

  void draw(const DrawOperation& operation, const ExecutionContext& context) override {
    static_assert(kEmptyKey == ~DepthKey{0});
    StreamScope scope(*this, device_index_, context);
    const Canvas& canvas = operation.canvas;
    scope.fill(operation.keys, 0xFF, operation.view.pixel_count * sizeof(DepthKey));
    launch_draw(operation, scope.get_allocator(), get_resident_block_count(), scope.stream());
    launch_for_each(
        operation.view.pixel_count,
        UnpackDepthKeys{operation.keys, scope.stage_result(canvas.depth.data(), canvas.depth.size()),
                        scope.stage_result(canvas.index.data(), canvas.index.size()),
                        operation.view.background_depth},
        scope.stream());
    scope.download_results();
  }

  void remap_triangles(const RemapTriangles& remap, std::uint64_t output_count,
                       const ExecutionContext& context) override {
    StreamScope scope(*this, device_index_, context);
    RemapTriangles device_remap = remap;
    device_remap.mirrored = {scope.upload(remap.mirrored), remap.mirrored.size()};
    launch_for_each(output_count, device_remap, scope.stream());
  }

 private:
  // The grid of a kernel whose amount of work is known only on the device.
  [[nodiscard]] unsigned get_resident_block_count() const { return 8 * multiprocessor_count_; }

  CudaTuning tuning_;
  int device_index_;
  int multiprocessor_count_;
  DeviceMemoryPool pool_;
};

}  // namespace

std::shared_ptr<ComputeBackend> make_backend(const Device& device, const CudaTuning& tuning) {
  return std::make_shared<CudaBackend>(device, tuning);
}

}  // namespace vexform::cuda
