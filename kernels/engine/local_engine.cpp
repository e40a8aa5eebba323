#include "vexform/kernels/engine/local_engine.h"

#include "vexform/core/record_packer.h"
#include "vexform/kernels/engine/buffer_builder.h"
#include "vexform/kernels/engine/buffer_operations.h"

namespace vexform {
namespace {

class LocalResident final : public Resident {
 public:
  LocalResident(std::shared_ptr<Store> store, BufferInfo info)
      : Resident(std::move(info)), store_(std::move(store)) {}

  ~LocalResident() override {
    try {
      if (owns_buffer()) store_->release(handle());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the buffer has expired or was already released
    }
  }

  TransformResult transform(const Batch& batch, const BatchOptions& options,
                            const ExecutionContext& context) override {
    BufferTransformResult result =
        transform_resident(*store_, handle(), batch, options, std::nullopt, context);
    return {std::make_unique<LocalResident>(store_, std::move(result.buffer)), result.report};
  }

  Report transform_to(const Batch& batch, const HostOutput& output, const BatchOptions& options,
                      const ExecutionContext& context) override {
    return BatchTransform(*get_data(), batch, options, context).run(*store_, output);
  }

  std::vector<PartMeasurement> measure(const Batch& batch, Centroid centroid,
                                       const ExecutionContext& context) override {
    std::vector<PartMeasurement> measurements;
    measurements.reserve(batch.size());
    measure_resident(
        *get_data(), batch, centroid,
        [&](const PartMeasurement& measurement) { measurements.push_back(measurement); }, context);
    return measurements;
  }

  std::unique_ptr<Resident> cull(const TransformOrChain& transform, const Region& region,
                                 const ExecutionContext& context) override {
    return std::make_unique<LocalResident>(store_,
                                           cull_resident(*store_, handle(), transform, region, context));
  }

  std::vector<std::uint64_t> indices_in(const TransformOrChain& transform, const Region& region,
                                        const ExecutionContext& context) override {
    const auto data = get_data();
    const CullResult selection =
        select_resident_points(*store_, *data, transform, region, CullOutput::kIndices, context);
    std::vector<std::uint64_t> indices(selection.item_count);
    data->backend->copy_blocking(indices.data(), selection.items.get(), std::span(indices).size_bytes(),
                                 context);
    return indices;
  }

 private:
  std::shared_ptr<const BufferData> get_data() { return store_->find(handle()).contents; }

  BufferInfo fetch_info(const ExecutionContext& /*context*/) override { return store_->describe(handle()); }

  void fetch_contents(const Range& vertices, const Range& triangles, const HostOutput& output,
                      const ExecutionContext& context) override {
    const auto data = get_data();
    const auto [record_bytes, triangle_bytes] = data->get_bytes(vertices, triangles);
    output.check_fits(record_bytes.size(), triangles.count);
    data->backend->copy_blocking(output.records.data(), record_bytes.data(), record_bytes.size(), context);
    data->backend->copy_blocking(output.triangles.data(), triangle_bytes.data(), triangle_bytes.size(),
                                 context);
  }

  std::pair<BufferInfo, Report> replace_contents(std::uint64_t version, const Batch& batch,
                                                 const BatchOptions& options,
                                                 const ExecutionContext& context) override {
    BufferTransformResult result = transform_resident(*store_, handle(), batch, options, version, context);
    return {std::move(result.buffer), result.report};
  }

  void render_depth_images(const std::vector<TransformOrChain>& cameras, const Canvas& canvas,
                           const ExecutionContext& context) override {
    const auto data = get_data();
    const DepthRenderer renderer(*store_, *data, cameras, canvas, context);
    for (std::size_t i = 0; i < cameras.size(); ++i) renderer.draw(i, canvas.of_camera(i));
  }

  std::shared_ptr<Store> store_;
};

SharedAllocation make_non_owning(const void* address) {
  return {SharedAllocation(), static_cast<std::byte*>(const_cast<void*>(address))};
}

void append_records(BufferBuilder& builder, const RecordPacker& packer, const Chunk& chunk) {
  const std::size_t stride = packer.records().input_bytes();
  if (packer.direct()) {
    builder.add_records({chunk.inputs[0], chunk.count * stride});
    return;
  }
  const std::uint64_t max_length = std::min<std::uint64_t>((256 << 10) / stride, chunk.count);
  const Buffer packed = Buffer::on_host(max_length * stride);
  for (std::uint64_t first = 0; first < chunk.count; first += max_length) {
    const Chunk slice = chunk.slice(packer.original(), first, std::min(max_length, chunk.count - first));
    packer.gather(slice, packed.data());
    builder.add_records({packed.data(), slice.count * stride});
  }
}

}  // namespace

std::unique_ptr<Resident> LocalEngine::create_resident_buffer(const RecordPacker& packer, const Chunk& chunk,
                                                              std::span<const Triangle> triangles,
                                                              Ownership ownership,
                                                              const ExecutionContext& context) {
  const Layout& layout = packer.records();
  const std::uint64_t size = chunk.count * layout.input_bytes();
  const bool borrows = ownership == Ownership::kBorrow;
  const std::shared_ptr<ComputeBackend> backend =
      borrows ? select_backend_to_borrow(size, chunk.memory) : select_backend(size, chunk.memory);
  backend->check_chunk(packer.original(), chunk);
  // Later calls on the buffer use other streams, so the work that fills a device chunk must be complete.
  if (chunk.memory == Memory::kDevice) backend->synchronize(chunk.apply_default_stream(context));
  const bool borrows_records =
      borrows && packer.direct() && backend->is_host() == (chunk.memory != Memory::kDevice);
  const bool borrows_triangles = borrows && backend->is_host();

  BufferBuilder builder(*store_, backend, layout, chunk.count, triangles.size(),
                        borrows_records ? make_non_owning(chunk.inputs[0]) : nullptr,
                        borrows_triangles ? make_non_owning(triangles.data()) : nullptr);
  append_records(builder, packer, chunk);
  builder.add_triangles(std::as_bytes(triangles));
  return std::make_unique<LocalResident>(store_, store_->add(builder.finish(), {}));
}

std::unique_ptr<Resident> LocalEngine::adopt(const std::string& handle, const ExecutionContext& /*context*/) {
  return std::make_unique<LocalResident>(store_, store_->describe(handle));
}

std::vector<BufferInfo> LocalEngine::residents(const ExecutionContext& /*context*/) {
  return store_->list({});
}

}  // namespace vexform
