#include "vexform/server/buffer_methods.h"

#include "vexform/kernels/engine/buffer_builder.h"
#include "vexform/kernels/engine/buffer_operations.h"
#include "vexform/proto/buffer_messages.h"
#include "vexform/proto/chain_messages.h"
#include "vexform/proto/layout_messages.h"
#include "vexform/proto/result_messages.h"
#include "vexform/server/outflow.h"

namespace vexform::server {
namespace {

constexpr std::size_t kMaxOwnerBytes = 256;

template <class Request>
Request read(const grpc::ByteBuffer& bytes) {
  Request request;
  wire::unseal(bytes, request);
  return request;
}

// A request that names a buffer. To anyone but its maker, that buffer does not exist.
template <class Request>
Request read_for(const Caller& caller, const grpc::ByteBuffer& bytes) {
  auto request = read<Request>(bytes);
  caller.engines.store().check_owner_starts_with(request.handle(), caller.identity);
  return request;
}

template <class Response>
grpc::ByteBuffer reply_with(const BufferInfo& info) {
  Response response;
  wire::to_wire(info, response.mutable_buffer());
  return wire::seal(response);
}

class Upload final : public Conversation {
 public:
  explicit Upload(const Caller& caller)
      : caller_(caller), engines_(caller.engines), owner_(caller.identity) {}

  void receive(const grpc::ByteBuffer& bytes) override {
    v1::UploadRequest request;
    wire::Payload data = wire::unseal(bytes, request);
    if (request.has_announcement() == (builder_ != nullptr))
      throw_error(Cause::kBadArgument, kNeedsAnnouncement);
    if (!builder_) start(request.announcement());
    if (request.content() < v1::CONTENT_UNSPECIFIED || request.content() > v1::CONTENT_TRIANGLES)
      throw_error(Cause::kBadArgument, "content: an upload has records and triangles only");
    const auto add = [&](std::span<const std::byte> some) {
      with_error_context("data", [&] {
        request.content() == v1::CONTENT_TRIANGLES ? builder_->add_triangles(some)
                                                   : builder_->add_records(some);
      });
    };
    if (request.has_shared()) {
      // Triangles are checked and then copied, and a client could change them in between.
      if (request.content() == v1::CONTENT_TRIANGLES || data.size() > 0)
        throw_error(Cause::kBadArgument, "shared: it is for records only, in place of data");
      with_error_context("shared", [&] {
        check_span_size(request.shared(), wire::kMaxSpanBytes);
        builder_->add_records(engines_.regions().find(request.shared(), *copier_).bytes);
      });
    }
    while (data.size() > 0) add(staged_ ? stage(data) : data.take_some());
  }

  [[nodiscard]] bool holds_room() const override { return builder_ != nullptr; }

  grpc::ByteBuffer conclude() override {
    if (!builder_) throw_error(Cause::kBadArgument, kNeedsAnnouncement);
    const BufferInfo info = engines_.store().add(builder_->finish(), owner_);
    caller_.count(info.vertices, {});
    return reply_with<v1::UploadResponse>(info);
  }

 private:
  static constexpr const char* kNeedsAnnouncement =
      "announcement: the first message must have it, and no other";

  void start(const v1::Announcement& announced) {
    if (announced.owner().size() > kMaxOwnerBytes)
      throw_error(Cause::kBadArgument, "owner: it is over {} bytes long", kMaxOwnerBytes);
    owner_ += announced.owner();
    const Layout layout = wire::from_wire(announced.layout());
    const auto backend =
        engines_.get(wire::from_wire(announced.backend()))
            .engine->select_backend(announced.vertices() * layout.input_bytes(), Memory::kHost);
    builder_ = std::make_unique<BufferBuilder>(engines_.store(), backend, layout, announced.vertices(),
                                               announced.triangles());
    copier_ = engines_.get(backend->id()).engine.get();
    if (!backend->is_host()) staged_ = engines_.get(backend->id()).buffers.take();
  }

  // A message arrives in dozens of slices, and each would be a trip to the GPU.
  std::span<const std::byte> stage(wire::Payload& data) {
    const std::span some(staged_->data(), std::min(data.size(), staged_->size));
    data.take(some.data(), some.size());
    return some;
  }

  const Caller& caller_;
  Engines& engines_;
  std::string owner_;
  std::unique_ptr<BufferBuilder> builder_;
  LocalEngine* copier_ = nullptr;
  BufferPool::Lease staged_;
};

// The reply `first`, and then some records and some triangles. The records go to shared memory instead if
// the request names some.
template <class Request, class Response>
Outflow send_contents(Engines& engines, const Request& request, const Response& first,
                      const std::shared_ptr<const BufferData>& contents, const Range& vertices,
                      const Range& triangles) {
  auto [records, corners] = contents->get_bytes(vertices, triangles);
  if (request.has_shared()) {
    with_error_context("shared", [&, all = std::exchange(records, {})] {
      const SharedBytes to =
          engines.regions().find(request.shared(), *engines.get(contents->backend->id()).engine);
      to.check_holds(all.size());
      contents->backend->copy_blocking(to.bytes.data(), all.data(), all.size());
    });
  }
  Outflow outflow(engines);
  outflow.add(first);
  Response response;
  response.set_content(v1::CONTENT_RECORDS);
  outflow.add(response, {contents, contents->backend.get(), records, contents->layout.input_bytes()});
  response.set_content(v1::CONTENT_TRIANGLES);
  outflow.add(response, {contents, contents->backend.get(), corners, sizeof(Triangle)});
  return outflow;
}

// Draws each camera when the last one's images have gone, so many cameras take no more memory than two.
class Drawing {
 public:
  Drawing(const Caller& caller, const v1::DrawRequest& request, const std::stop_token& stop)
      : caller_(&caller),
        contents_(caller.engines.store().find(request.handle()).contents),
        canvas_(wire::canvas_of(request)),
        renderer_(caller.engines.store(), *contents_, wire::cameras_of(request), canvas_,
                  {.stop_token = stop}),
        depths_(request.skip_depth() ? 0 : canvas_.size.pixels()),
        indices_(request.skip_index() ? 0 : canvas_.size.pixels()),
        outflow_(caller.engines) {}

  std::optional<grpc::ByteBuffer> operator()() {
    if (auto reply = outflow_()) return reply;
    if (next_ == renderer_.camera_count() || depths_ + indices_ == 0) return std::nullopt;
    const SharedAllocation images = caller_->engines.host_scratch(depths_ + indices_, sizeof(float));
    canvas_.depth = {reinterpret_cast<float*>(images.get()), depths_};
    canvas_.index = {reinterpret_cast<std::int32_t*>(images.get()) + depths_, indices_};
    const Stopwatch stopwatch;
    renderer_.draw(next_, canvas_);
    caller_->count(contents_->vertex_count, {.compute = stopwatch.seconds()});
    v1::DrawResponse response;
    response.set_camera(next_++);
    response.set_content(v1::CONTENT_DEPTH);
    outflow_.add(response, {images, nullptr, std::as_bytes(canvas_.depth), sizeof(float)});
    response.set_content(v1::CONTENT_INDEX);
    outflow_.add(response, {images, nullptr, std::as_bytes(canvas_.index), sizeof(std::int32_t)});
    return outflow_();
  }

 private:
  const Caller* caller_;
  std::shared_ptr<const BufferData> contents_;
  Canvas canvas_;
  DepthRenderer renderer_;
  std::size_t depths_;
  std::size_t indices_;
  Outflow outflow_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Conversation> upload(const Caller& caller) { return std::make_unique<Upload>(caller); }

grpc::ByteBuffer get_buffer(const Caller& caller, const grpc::ByteBuffer& bytes) {
  return reply_with<v1::GetBufferResponse>(
      caller.engines.store().describe(read_for<v1::GetBufferRequest>(caller, bytes).handle()));
}

grpc::ByteBuffer list_buffers(const Caller& caller, const grpc::ByteBuffer& bytes) {
  const auto request = read<v1::ListBuffersRequest>(bytes);
  v1::ListBuffersResponse response;
  caller.engines.store().remove_expired_buffers();
  if (!request.owner().empty()) {
    for (const BufferInfo& info : caller.engines.store().list(caller.identity + request.owner()))
      wire::to_wire(info, response.add_buffers());
  }
  response.set_bytes_in_use(caller.engines.store().bytes_in_use());
  return wire::seal(response);
}

grpc::ByteBuffer release_buffer(const Caller& caller, const grpc::ByteBuffer& bytes) {
  caller.engines.store().release(read_for<v1::ReleaseBufferRequest>(caller, bytes).handle());
  return wire::seal(v1::ReleaseBufferResponse());
}

grpc::ByteBuffer transform_buffer(const Caller& caller, const grpc::ByteBuffer& bytes,
                                  const std::stop_token& stop) {
  const auto request = read_for<v1::TransformBufferRequest>(caller, bytes);
  const BufferTransformResult result = transform_resident(
      caller.engines.store(), request.handle(), wire::from_wire(request.batch().parts()),
      wire::options_of(request.batch()),
      request.has_in_place_of_version() ? std::optional(request.in_place_of_version()) : std::nullopt,
      {.stop_token = stop});
  caller.count(result.report.tally.records, result.report.seconds);
  v1::TransformBufferResponse response;
  wire::to_wire(result.buffer, response.mutable_buffer());
  wire::to_wire(result.report, response.mutable_report());
  wire::to_wire(result.transform, response.mutable_chain());
  return wire::seal(response);
}

grpc::ByteBuffer measure_buffer(const Caller& caller, const grpc::ByteBuffer& bytes,
                                const std::stop_token& stop) {
  const auto request = read_for<v1::MeasureBufferRequest>(caller, bytes);
  const Centroid centroid = request.skip_centroid() ? Centroid::kSkip : Centroid::kCompute;
  const auto contents = caller.engines.store().find(request.handle()).contents;
  v1::MeasureBufferResponse response;
  std::uint64_t points = 0;
  const Stopwatch stopwatch;
  const auto add = [&](const PartMeasurement& measured) {
    points += measured.points + measured.non_finite + measured.no_image;
    v1::Measurement* message = response.add_measurements();
    wire::to_wire(measured, centroid, message);
    wire::to_wire(measured.transform, message->mutable_chain());
  };
  measure_resident(*contents, wire::from_wire(request.parts()), centroid, add, {.stop_token = stop});
  caller.count(points, {.compute = stopwatch.seconds()});
  return wire::seal(response);
}

grpc::ByteBuffer cull(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop) {
  const auto request = read_for<v1::CullRequest>(caller, bytes);
  const std::uint64_t points = caller.engines.store().describe(request.handle()).vertices;
  const Stopwatch stopwatch;
  const BufferInfo inside =
      cull_resident(caller.engines.store(), request.handle(), wire::from_wire(request.chain()),
                    wire::from_wire(request.region()), {.stop_token = stop});
  caller.count(points, {.compute = stopwatch.seconds()});
  return reply_with<v1::CullResponse>(inside);
}

Feed download(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& /*stop*/) {
  const auto request = read_for<v1::DownloadRequest>(caller, bytes);
  const Store::BufferSnapshot found = caller.engines.store().find(request.handle());
  const bool whole = !request.has_vertices() && !request.has_triangles();
  v1::DownloadResponse first;
  wire::to_wire(found.contents->make_info(request.handle(), found.version), first.mutable_buffer());
  return send_contents(
      caller.engines, request, first, found.contents,
      whole ? Range{0, found.contents->vertex_count} : wire::from_wire(request.vertices()),
      whole ? Range{0, found.contents->triangle_count} : wire::from_wire(request.triangles()));
}

Feed download_transformed(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop) {
  const auto request = read_for<v1::DownloadTransformedRequest>(caller, bytes);
  const auto input = caller.engines.store().find(request.handle()).contents;
  const Batch batch = wire::from_wire(request.batch().parts());
  auto [made, report] = BatchTransform(*input, batch, wire::options_of(request.batch()), {.stop_token = stop})
                            .run(caller.engines.store(), Store::AllocationKind::kScratch);
  caller.count(report.tally.records, report.seconds);
  const auto result = std::make_shared<const BufferData>(std::move(made));
  v1::DownloadTransformedResponse first;
  wire::to_wire(result->make_info({}, 0), first.mutable_result());
  wire::to_wire(report, first.mutable_report());
  return send_contents(caller.engines, request, first, result, {0, result->vertex_count},
                       {0, request.skip_triangles() ? 0 : result->triangle_count});
}

Feed find_inside(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop) {
  const auto request = read_for<v1::FindInsideRequest>(caller, bytes);
  const auto contents = caller.engines.store().find(request.handle()).contents;
  const Stopwatch stopwatch;
  const CullResult selection =
      select_resident_points(caller.engines.store(), *contents, wire::from_wire(request.chain()),
                             wire::from_wire(request.region()), CullOutput::kIndices, {.stop_token = stop});
  caller.count(contents->vertex_count, {.compute = stopwatch.seconds()});
  v1::FindInsideResponse first;
  first.set_count(selection.item_count);
  Outflow outflow(caller.engines);
  outflow.add(first);
  outflow.add(v1::FindInsideResponse(),
              {selection.items,
               contents->backend.get(),
               {selection.items.get(), selection.item_count * sizeof(std::uint64_t)},
               sizeof(std::uint64_t)});
  return outflow;
}

Feed draw(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop) {
  return Drawing(caller, read_for<v1::DrawRequest>(caller, bytes), stop);
}

}  // namespace vexform::server
