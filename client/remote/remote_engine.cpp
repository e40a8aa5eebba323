#include "vexform/client/remote/remote_engine.h"

#include <algorithm>

#include "vexform/client/remote/call_stop.h"
#include "vexform/client/remote/remote_job.h"
#include "vexform/client/remote/remote_resident.h"
#include "vexform/client/remote/tries.h"
#include "vexform/client/remote/unary.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"
#include "vexform/proto/address.h"
#include "vexform/proto/chain_messages.h"
#include "vexform/proto/haste.h"
#include "vexform/proto/result_messages.h"

namespace vexform {
namespace {

using remote::Connection;
using remote::Routing;

template <class Response>
Response call_any(remote::Replicas& replicas, std::string_view method,
                  const google::protobuf::MessageLite& request, const std::stop_token& stop) {
  Response reply;
  remote::Tries(replicas).run(stop, [&](Connection& connection) {
    wire::unseal(connection.link(Routing::kBalanced, stop)->call(method, wire::seal(request), stop), reply);
  });
  return reply;
}

}  // namespace

// A path may hold a comma, but every address has a colon.
std::vector<std::string> split_addresses(std::string_view list) {
  if (list.starts_with("ipv4:") || list.starts_with("ipv6:")) return {std::string(list)};
  std::vector<std::string> addresses;
  for (std::string_view part : split(list, ",")) {
    if (!addresses.empty() && wire::socket_path(addresses.back()) && !part.contains(':')) {
      addresses.back().append(",").append(part);
    } else if (!trim_whitespace(part).empty()) {
      addresses.emplace_back(trim_whitespace(part));
    }
  }
  for (const std::string& address : addresses) {
    if (lower_case(address).starts_with("http://") || lower_case(address).starts_with("https://"))
      throw_error(Cause::kBadArgument, "the address {} is a URL: give only its host:port", quote(address));
  }
  if (addresses.empty()) throw_error(Cause::kBadArgument, "no server's address was given");
  return addresses;
}

void tune_process_for_calls() {
  keep_large_blocks();
  wire::skip_lock_order_checks();
}

RemoteEngine::RemoteEngine(std::string_view addresses, RemoteOptions options)
    : options_(std::move(options)), replicas_(std::make_unique<remote::Replicas>(addresses, options_)) {
  if (options_.owner.empty()) options_.owner = random_token();
}

RemoteEngine::~RemoteEngine() = default;

ChunkingHint RemoteEngine::pace() const {
  std::size_t window = 0;
  for (Connection* connection : replicas_->all()) window = std::max(window, connection->window_bytes());
  return {wire::kPieceBytes, window / wire::kPieceBytes};
}

Buffer RemoteEngine::allocate(std::size_t size, const ExecutionContext& context) {
  if (replicas_->all().size() > 1 || size < kLeastSharedBytes) return Buffer::on_host(size);
  try {
    const auto link =
        replicas_->all()[0]->link(Routing::kBalanced, remote::CallStop(options_, context).token());
    if (auto shared = link->sharing() != nullptr ? link->sharing()->allocate(size) : std::nullopt)
      return std::move(*shared);
  } catch (const remote::Interruption&) {  // NOLINT(bugprone-empty-catch): the first call will say so
  }
  return Buffer::on_host(size);
}

bool RemoteEngine::shares(const Buffer& buffer) {
  return replicas_->all().size() == 1 && replicas_->all()[0]
                                             ->link(Routing::kBalanced, options_.stop)
                                             ->locate(buffer.data(), buffer.size)
                                             .has_value();
}

Transform RemoteEngine::compose(const Chain& chain, const ExecutionContext& context) {
  v1::ComposeRequest request;
  wire::to_wire(chain, request.mutable_chain());
  return wire::from_wire(call_any<v1::ComposeResponse>(*replicas_, "TransformService/Compose", request,
                                                       remote::CallStop(options_, context).token())
                             .chain());
}

Capabilities RemoteEngine::capabilities(const ExecutionContext& context) {
  return wire::from_wire(call_any<v1::GetServerInfoResponse>(*replicas_, "TransformService/GetServerInfo",
                                                             v1::GetServerInfoRequest(),
                                                             remote::CallStop(options_, context).token()));
}

std::unique_ptr<Resident> RemoteEngine::adopt(const std::string& handle, const ExecutionContext& context) {
  return remote::adopt(*replicas_, handle, remote::CallStop(options_, context).token());
}

std::vector<BufferInfo> RemoteEngine::residents(const ExecutionContext& context) {
  return remote::list(*replicas_, options_.owner, remote::CallStop(options_, context).token());
}

std::unique_ptr<Resident> RemoteEngine::create_resident_buffer(const RecordPacker& packer, const Chunk& chunk,
                                                               std::span<const Triangle> triangles,
                                                               Ownership /*ownership*/,
                                                               const ExecutionContext& context) {
  const remote::CallStop stop(options_, context);
  return remote::Tries(*replicas_).run(stop.token(), [&](Connection& connection) {
    return remote::upload(connection, packer, chunk, triangles, stop.token());
  });
}

std::unique_ptr<Job> RemoteEngine::open_job(const Transform& transform, const Layout& layout,
                                            const Options& options, const ExecutionContext& context) {
  return remote::open_stream(*replicas_, options_, transform, layout, options, context);
}

Report RemoteEngine::transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                     const Options& options, const ExecutionContext& context) {
  const remote::CallStop stop(options_, context);
  if (const auto report =
          remote::transform_in_calls(*replicas_, {options_, transform, layout, options, stop.token()}, chunk))
    return *report;
  return Engine::transform_chunk(transform, layout, chunk, options, context);
}

Measurement RemoteEngine::measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                        Centroid centroid, const ExecutionContext& context) {
  const remote::CallStop stop(options_, context);
  return remote::Tries(*replicas_).run(stop.token(), [&](Connection& connection) {
    const auto link = connection.link(Routing::kBalanced, stop.token());
    RecordPacker packer(layout);
    if (!remote::locate_input(*link, packer, chunk))
      packer = RecordPacker(layout, RecordPacker::PackMode::kPositions);
    v1::MeasureStreamResponse reply;
    remote::Exchange exchange(link, "TransformService/MeasureStream", stop.token(),
                              [&](const grpc::ByteBuffer& bytes) { wire::unseal(bytes, reply); });
    v1::MeasureStreamRequest request;
    remote::write_task(transform, packer.records(), options_, request.mutable_task());
    request.mutable_task()->set_skip_centroid(centroid == Centroid::kSkip);
    exchange.send(wire::seal(request));
    send_records(exchange, v1::MeasureStreamRequest(), packer, chunk);
    exchange.finish();
    return wire::from_wire(reply.measurement());
  });
}

}  // namespace vexform
