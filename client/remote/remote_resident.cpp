#include "vexform/client/remote/remote_resident.h"

#include "vexform/client/remote/call_stop.h"
#include "vexform/client/remote/pieces.h"
#include "vexform/client/remote/tries.h"
#include "vexform/core/non_temporal_copy.h"
#include "vexform/proto/buffer_messages.h"
#include "vexform/proto/chain_messages.h"
#include "vexform/proto/layout_messages.h"
#include "vexform/proto/result_messages.h"

namespace vexform::remote {
namespace {

// Calls `attempt(Link)` until it is not interrupted. It must be safe to repeat.
template <class Attempt>
decltype(auto) persist(Connection& connection, const std::stop_token& stop, const Attempt& attempt) {
  return Tries(connection).run(stop, [&](Connection& same) {
    return attempt(same.link(Routing::kFixed, stop));
  });
}

enum class Effect : std::uint8_t { kNone, kLasting };

// A call with a lasting effect is repeated only if the server says that it had none.
template <class Response>
Response call(Connection& connection, const std::stop_token& stop, std::string_view method,
              const google::protobuf::MessageLite& request, Effect effect = Effect::kNone) {
  return persist(connection, stop, [&](const std::shared_ptr<Link>& link) {
    Response response;
    try {
      wire::unseal(link->call(method, wire::seal(request), stop), response);
    } catch (const Interruption& interruption) {
      if (effect == Effect::kNone || interruption.invitation) throw;
      throw_error(Cause::kUnavailable, "{}", interruption.what());
    }
    return response;
  });
}

// One request, and `on_reply(Response, Payload)` for each reply.
template <class Response, class OnReply>
void read_replies(std::shared_ptr<Link> link, const std::stop_token& stop, std::string_view method,
                  const google::protobuf::MessageLite& request, const OnReply& on_reply,
                  Written written = {}) {
  Exchange exchange(std::move(link), method, stop, [&](const grpc::ByteBuffer& bytes) {
    Response response;
    wire::Payload data = wire::unseal(bytes, response);
    on_reply(response, data);
  });
  exchange.send(wire::seal(request), written);
  exchange.finish();
}

// The caller's memory for two kinds of content, which must be filled exactly.
class Inflow {
 public:
  explicit Inflow(std::span<std::byte> first = {}, std::span<std::byte> second = {}) : left_{first, second} {}

  void add(bool second, wire::Payload& data) {
    std::span<std::byte>& left = left_[second ? 1 : 0];
    if (data.size() > left.size()) throw_error(Cause::kSystem, "the server sent more than was asked for");
    const std::size_t size = data.size();
    take_all(data, left.data(), left.size() >= kMinNonTemporalBytes);
    left = left.subspan(size);
  }

  void check_full() const {
    if (!left_[0].empty() || !left_[1].empty())
      throw_error(Cause::kSystem, "the server sent less than was asked for");
  }

 private:
  std::array<std::span<std::byte>, 2> left_;
};

// Fills `to` from the replies to a download, or has the server fill it if it is shared.
template <class Response, class Request, class OnReply>
void download_into(const HostOutput& to, Connection& connection, const std::stop_token& stop,
                   std::string_view method, Request& request, const OnReply& on_reply) {
  persist(connection, stop, [&](const std::shared_ptr<Link>& link) {
    const auto shared = link->locate(to.records.data(), to.records.size());
    request.clear_shared();
    if (shared) *request.mutable_shared() = *shared;
    Inflow inflow(to.records.first(shared ? 0 : to.records.size()), std::as_writable_bytes(to.triangles));
    const auto add = [&](const Response& reply, wire::Payload& data) {
      on_reply(reply);
      inflow.add(reply.content() == v1::CONTENT_TRIANGLES, data);
    };
    const Written written = shared ? to.records : Written();
    read_replies<Response>(link, stop, method, request, add, written);
    link->check_still_shared(written);
    inflow.check_full();
  });
}

// Calls `ask(Connection&)` for each server, until it returns true. Returns the failure of one that was down.
template <class Ask>
std::optional<Error> ask_each(Replicas& replicas, const Ask& ask) {
  std::optional<Error> down;
  for (Connection* connection : replicas.all()) {
    try {
      if (ask(*connection)) return std::nullopt;
    } catch (const Error& error) {
      if (error.cause() != Cause::kUnavailable) throw;
      down = error;
    }
  }
  return down;
}

BufferInfo describe_handle(Connection& connection, const std::stop_token& stop, const std::string& handle) {
  v1::GetBufferRequest request;
  request.set_handle(handle);
  return wire::from_wire(
      call<v1::GetBufferResponse>(connection, stop, "BufferService/GetBuffer", request).buffer());
}

class RemoteResident final : public Resident {
 public:
  RemoteResident(Connection& connection, BufferInfo info)
      : Resident(std::move(info)), connection_(connection) {}

  ~RemoteResident() override {
    try {
      if (owns_buffer())
        connection_.link(Routing::kFixed, connection_.options().stop)
            ->tell("BufferService/ReleaseBuffer", wire::seal(naming<v1::ReleaseBufferRequest>()));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a server that has gone took the buffer with it
    }
  }

  TransformResult transform(const Batch& batch, const BatchOptions& options,
                            const ExecutionContext& context) override {
    auto [info, report] = transform_buffer(std::nullopt, batch, options, context);
    return {std::make_unique<RemoteResident>(connection_, std::move(info)), report};
  }

  Report transform_to(const Batch& batch, const HostOutput& to, const BatchOptions& options,
                      const ExecutionContext& context) override {
    auto request = naming<v1::DownloadTransformedRequest>();
    wire::to_wire(batch, options, request.mutable_batch());
    request.set_skip_triangles(to.triangles.empty());
    Report report;
    download_into<v1::DownloadTransformedResponse>(
        to, connection_, CallStop(connection_.options(), context).token(),
        "BufferService/DownloadTransformed", request, [&](const auto& reply) {
          if (!reply.has_result()) return;
          to.check_fits(reply.result().vertices() * reply.result().layout().stride(),
                        reply.result().triangles());
          report = wire::from_wire(reply.report());
        });
    return report;
  }

  std::vector<PartMeasurement> measure(const Batch& batch, Centroid centroid,
                                       const ExecutionContext& context) override {
    auto request = naming<v1::MeasureBufferRequest>();
    wire::to_wire(batch, request.mutable_parts());
    request.set_skip_centroid(centroid == Centroid::kSkip);
    const auto reply =
        call<v1::MeasureBufferResponse>(connection_, CallStop(connection_.options(), context).token(),
                                        "BufferService/MeasureBuffer", request);
    if (std::cmp_not_equal(reply.measurements_size(), batch.size()))
      throw_error(Cause::kSystem, "the server sent {} measurements for {} parts", reply.measurements_size(),
                  batch.size());
    std::vector<PartMeasurement> all;
    all.reserve(batch.size());
    for (const v1::Measurement& one : reply.measurements())
      all.push_back({wire::from_wire(one), wire::from_wire(one.chain())});
    return all;
  }

  std::unique_ptr<Resident> cull(const TransformOrChain& motion, const Region& region,
                                 const ExecutionContext& context) override {
    const auto reply = call<v1::CullResponse>(connection_, CallStop(connection_.options(), context).token(),
                                              "BufferService/Cull", sifting<v1::CullRequest>(motion, region),
                                              Effect::kLasting);
    return std::make_unique<RemoteResident>(connection_, wire::from_wire(reply.buffer()));
  }

  std::vector<std::uint64_t> indices_in(const TransformOrChain& motion, const Region& region,
                                        const ExecutionContext& context) override {
    const CallStop stop(connection_.options(), context);
    return persist(connection_, stop.token(), [&](const std::shared_ptr<Link>& link) {
      std::vector<std::uint64_t> indices;
      Inflow inflow;
      const auto add = [&](const v1::FindInsideResponse& reply, wire::Payload& data) {
        if (reply.count() > 0) {
          indices.resize(reply.count());
          inflow = Inflow(std::as_writable_bytes(std::span(indices)));
        }
        inflow.add(false, data);
      };
      read_replies<v1::FindInsideResponse>(link, stop.token(), "BufferService/FindInside",
                                           sifting<v1::FindInsideRequest>(motion, region), add);
      inflow.check_full();
      return indices;
    });
  }

 private:
  template <class Request>
  [[nodiscard]] Request naming() const {
    Request request;
    request.set_handle(handle());
    return request;
  }

  template <class Request>
  [[nodiscard]] Request sifting(const TransformOrChain& motion, const Region& region) const {
    auto request = naming<Request>();
    wire::to_wire(motion, request.mutable_chain());
    wire::to_wire(region, request.mutable_region());
    return request;
  }

  std::pair<BufferInfo, Report> transform_buffer(std::optional<std::uint64_t> version, const Batch& batch,
                                                 const BatchOptions& options,
                                                 const ExecutionContext& context) {
    auto request = naming<v1::TransformBufferRequest>();
    wire::to_wire(batch, options, request.mutable_batch());
    if (version) request.set_in_place_of_version(*version);
    const auto reply =
        call<v1::TransformBufferResponse>(connection_, CallStop(connection_.options(), context).token(),
                                          "BufferService/TransformBuffer", request, Effect::kLasting);
    return {wire::from_wire(reply.buffer()), wire::from_wire(reply.report())};
  }

  BufferInfo fetch_info(const ExecutionContext& context) override {
    return describe_handle(connection_, CallStop(connection_.options(), context).token(), handle());
  }

  void fetch_contents(const Range& vertices, const Range& triangles, const HostOutput& to,
                      const ExecutionContext& context) override {
    auto request = naming<v1::DownloadRequest>();
    wire::to_wire(vertices, request.mutable_vertices());
    wire::to_wire(triangles, request.mutable_triangles());
    download_into<v1::DownloadResponse>(to, connection_, CallStop(connection_.options(), context).token(),
                                        "BufferService/Download", request, [&](const auto& reply) {
                                          if (reply.has_buffer())
                                            to.check_fits(vertices.count * reply.buffer().layout().stride(),
                                                          triangles.count);
                                        });
  }

  std::pair<BufferInfo, Report> replace_contents(std::uint64_t version, const Batch& batch,
                                                 const BatchOptions& options,
                                                 const ExecutionContext& context) override {
    return transform_buffer(version, batch, options, context);
  }

  void render_depth_images(const std::vector<TransformOrChain>& cameras, const Canvas& canvas,
                           const ExecutionContext& context) override {
    auto request = naming<v1::DrawRequest>();
    wire::to_wire(cameras, canvas, &request);
    const CallStop stop(connection_.options(), context);
    persist(connection_, stop.token(), [&](const std::shared_ptr<Link>& link) {
      Inflow inflow(std::as_writable_bytes(canvas.depth), std::as_writable_bytes(canvas.index));
      const auto add = [&](const v1::DrawResponse& reply, wire::Payload& data) {
        inflow.add(reply.content() == v1::CONTENT_INDEX, data);
      };
      read_replies<v1::DrawResponse>(link, stop.token(), "BufferService/Draw", request, add);
      inflow.check_full();
    });
  }

  Connection& connection_;
};

}  // namespace

std::unique_ptr<Resident> upload(Connection& connection, const RecordPacker& packer, const Chunk& chunk,
                                 std::span<const Triangle> triangles, const std::stop_token& stop) {
  const RemoteOptions& options = connection.options();
  v1::UploadResponse reply;
  Exchange exchange(connection.link(Routing::kFixed, stop), "BufferService/Upload", stop,
                    [&](const grpc::ByteBuffer& bytes) { wire::unseal(bytes, reply); });
  v1::UploadRequest request;
  v1::Announcement* announcement = request.mutable_announcement();
  wire::to_wire(packer.records(), announcement->mutable_layout());
  announcement->set_vertices(chunk.count);
  announcement->set_triangles(triangles.size());
  announcement->set_backend(static_cast<v1::Backend>(options.backend));
  announcement->set_owner(options.owner);
  exchange.send(wire::seal(request));
  request.Clear();
  send_records(exchange, request, packer, chunk);
  request.set_content(v1::CONTENT_TRIANGLES);
  send_data(exchange, request, RecordPacker(Layout::packed(Role::kXyz, Scalar::kUint32)),
            {triangles.size(), triangles.data()});
  exchange.finish();
  return std::make_unique<RemoteResident>(connection, wire::from_wire(reply.buffer()));
}

std::unique_ptr<Resident> adopt(Replicas& replicas, const std::string& handle, const std::stop_token& stop) {
  std::unique_ptr<Resident> found;
  Error unknown(Cause::kNotFound, "");
  const std::optional<Error> down = ask_each(replicas, [&](Connection& connection) {
    try {
      found = std::make_unique<RemoteResident>(connection, describe_handle(connection, stop, handle));
    } catch (const Error& error) {
      if (error.cause() != Cause::kNotFound) throw;
      unknown = error;
    }
    return found != nullptr;
  });
  if (!found) throw down.value_or(unknown);
  return found;
}

std::vector<BufferInfo> list(Replicas& replicas, const std::string& owner, const std::stop_token& stop) {
  v1::ListBuffersRequest request;
  request.set_owner(owner);
  std::vector<BufferInfo> all;
  bool answered = false;
  const std::optional<Error> down = ask_each(replicas, [&](Connection& connection) {
    const auto reply = call<v1::ListBuffersResponse>(connection, stop, "BufferService/ListBuffers", request);
    for (const v1::BufferInfo& one : reply.buffers()) all.push_back(wire::from_wire(one));
    answered = true;
    return false;
  });
  if (down && !answered) throw Error(*down);
  return all;
}

}  // namespace vexform::remote
