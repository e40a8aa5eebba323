#include "vexform/proto/buffer_messages.h"

#include "vexform/proto/chain_messages.h"
#include "vexform/proto/fields.h"
#include "vexform/proto/layout_messages.h"
#include "vexform/proto/result_messages.h"

namespace vexform::wire {
namespace {

void write(const ImageSize& size, v1::ImageSize* out) {
  out->set_width(size.width);
  out->set_height(size.height);
}

ImageSize read(const v1::ImageSize& message) { return {message.width(), message.height()}; }

TransformOrChain read_item(const v1::Chain& message, std::string_view field, std::size_t index) {
  try {
    return from_wire(message);
  } catch (const Error& error) {
    throw_error(error.cause(), "{}[{}]: {}", field, index, error.what());
  }
}

}  // namespace

void to_wire(const BufferInfo& info, v1::BufferInfo* out) {
  out->set_handle(info.handle);
  out->set_version(info.version);
  to_wire(info.layout, out->mutable_layout());
  out->set_vertices(info.vertices);
  out->set_triangles(info.triangles);
  out->set_backend(static_cast<v1::Backend>(info.backend));
}

BufferInfo from_wire(const v1::BufferInfo& message) {
  return {message.handle(),   message.version(),   from_wire(message.layout()),
          message.vertices(), message.triangles(), from_wire(message.backend())};
}

void to_wire(const Range& range, v1::Range* out) {
  out->set_first(range.first);
  out->set_count(range.count);
}

Range from_wire(const v1::Range& message) { return {message.first(), message.count()}; }

void to_wire(const Batch& batch, Parts* out) {
  check_batch_size(batch.size(), "parts");
  for (const Part& part : batch) {
    v1::Part* message = out->Add();
    to_wire(part.motion, message->mutable_chain());
    if (part.range) to_wire(*part.range, message->mutable_range());
  }
}

Batch from_wire(const Parts& parts) {
  check_batch_size(parts.size(), "parts");
  Batch batch;
  batch.reserve(parts.size());
  for (const v1::Part& part : parts) {
    batch.emplace_back(read_item(part.chain(), "parts", batch.size()),
                       part.has_range() ? std::optional(from_wire(part.range())) : std::nullopt);
  }
  return batch;
}

void to_wire(const Batch& batch, const BatchOptions& options, v1::Batch* out) {
  to_wire(batch, out->mutable_parts());
  out->set_divide(options.divide);
  out->set_arithmetic(to_wire(options.arithmetic));
  out->set_allow_precision_loss(options.allow_precision_loss);
  if (options.position_type) out->set_position_type(enum_to_wire<v1::ScalarType>(*options.position_type));
}

BatchOptions options_of(const v1::Batch& message) {
  BatchOptions options{.divide = message.divide(),
                       .allow_precision_loss = message.allow_precision_loss(),
                       .arithmetic = from_wire(message.arithmetic())};
  if (message.position_type() != v1::SCALAR_TYPE_UNSPECIFIED)
    options.position_type = enum_from_wire(message.position_type(), Scalar::kUint64, "position_type");
  return options;
}

void to_wire(const Region& region, v1::Region* out) {
  if (region.box) {
    to_wire(region.box->min, out->mutable_box()->mutable_min());
    to_wire(region.box->max, out->mutable_box()->mutable_max());
  }
  out->set_in_view(region.in_view);
  if (region.image) write(*region.image, out->mutable_image());
}

Region from_wire(const v1::Region& message) {
  Region region{.in_view = message.in_view()};
  if (message.has_box()) region.box = {from_wire(message.box().min()), from_wire(message.box().max())};
  if (message.has_image()) region.image = read(message.image());
  return region;
}

void to_wire(const std::vector<TransformOrChain>& cameras, const Canvas& canvas, v1::DrawRequest* out) {
  for (const TransformOrChain& camera : cameras) to_wire(camera, out->add_cameras());
  write(canvas.size, out->mutable_size());
  if (canvas.empty) out->set_empty(*canvas.empty);
  out->set_points(canvas.primitive == Primitive::kPoints);
  out->set_skip_depth(canvas.depth.empty());
  out->set_skip_index(canvas.index.empty());
}

std::vector<TransformOrChain> cameras_of(const v1::DrawRequest& message) {
  check_batch_size(message.cameras_size(), "cameras");
  std::vector<TransformOrChain> cameras;
  for (const v1::Chain& camera : message.cameras())
    cameras.push_back(read_item(camera, "cameras", cameras.size()));
  return cameras;
}

Canvas canvas_of(const v1::DrawRequest& message) {
  return {.size = read(message.size()),
          .empty = message.has_empty() ? std::optional(message.empty()) : std::nullopt,
          .primitive = message.points() ? Primitive::kPoints : Primitive::kAuto};
}

}  // namespace vexform::wire
