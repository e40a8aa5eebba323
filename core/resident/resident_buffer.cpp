#include "vexform/core/resident/resident_buffer.h"

#include "vexform/core/error.h"

namespace vexform {

void HostOutput::check_fits(std::uint64_t record_bytes, std::uint64_t triangle_count) const {
  if (records.size() != record_bytes) {
    throw_error(Cause::kBadArgument, "the result has {} bytes of records, and the target has room for {}",
                record_bytes, records.size());
  }
  if (!triangles.empty() && triangles.size() != triangle_count) {
    throw_error(Cause::kBadArgument, "the result has {} triangles, and the target has room for {}",
                triangle_count, triangles.size());
  }
}

BufferInfo Resident::info() const {
  const std::scoped_lock lock(mutex_);
  return info_;
}

void Resident::update_cached_info(const BufferInfo& info) {
  const std::scoped_lock lock(mutex_);
  if (info.version > info_.version) info_ = info;
}

BufferInfo Resident::refresh(const ExecutionContext& context) {
  update_cached_info(fetch_info(context));
  return info();
}

std::string Resident::detach() {
  if (borrowed_) throw_error(Cause::kBadArgument, "a borrowed buffer cannot outlive its object");
  detached_ = true;
  return handle_;
}

void Resident::download(const HostOutput& output, std::uint64_t first_vertex, std::uint64_t first_triangle,
                        const ExecutionContext& context) {
  const std::size_t stride = info().layout.input_bytes();
  if (output.records.size() % stride != 0) {
    throw_error(Cause::kBadArgument, "the target's {} bytes are not whole records of {}",
                output.records.size(), stride);
  }
  fetch_contents({first_vertex, output.records.size() / stride}, {first_triangle, output.triangles.size()},
                 output, context);
}

Report Resident::transform_in_place(const Batch& batch, const BatchOptions& options,
                                    const ExecutionContext& context) {
  if (borrowed_) throw_error(Cause::kBadArgument, "a borrowed buffer cannot be changed in place");
  const auto [updated_info, report] = replace_contents(info().version, batch, options, context);
  update_cached_info(updated_info);
  return report;
}

Backend Resident::draw(const std::vector<TransformOrChain>& cameras, const Canvas& canvas,
                       const ExecutionContext& context) {
  check_batch_size(cameras.size(), "cameras");
  canvas.check_capacity(cameras.size());
  render_depth_images(cameras, canvas, context);
  return info().backend;
}

Downloaded::Downloaded(Resident& buffer, const ExecutionContext& context)
    : info(buffer.refresh(context)),
      records(Buffer::on_host(info.vertices * info.layout.input_bytes())),
      triangles(info.triangles) {
  buffer.download({std::span(records.data(), records.size), triangles}, 0, 0, context);
}

}  // namespace vexform
