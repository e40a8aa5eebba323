// Any requests to any method are either answered, or refused with an Error. The input is a method's name and
// its requests, each after a line of dashes. A small mesh is resident, and 32 H stand for its handle.

#include "vexform/core/error.h"
#include "vexform/kernels/reference/reference_engine.h"
#include "vexform/proto/envelope.h"
#include "vexform/server/buffer_methods.h"
#include "vexform/server/methods.h"
#include "vexform/v1/buffer_service.pb.h"

namespace vexform::server {
namespace {

constexpr std::string_view kParting = "\n----\n";

std::string upload_a_mesh(const Caller& caller) {
  constexpr std::array<float, 12> kPoints = {0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 2};
  constexpr std::array<std::uint32_t, 6> kCorners = {0, 1, 2, 2, 1, 3};
  const auto stream = upload(caller);
  v1::UploadRequest request;
  request.mutable_announcement()->set_vertices(4);
  request.mutable_announcement()->set_triangles(2);
  request.set_data(kPoints.data(), sizeof(kPoints));
  stream->receive(wire::seal(request));
  request.Clear();
  request.set_content(v1::CONTENT_TRIANGLES);
  request.set_data(kCorners.data(), sizeof(kCorners));
  stream->receive(wire::seal(request));
  v1::UploadResponse reply;
  wire::unseal(stream->conclude(), reply);
  return reply.buffer().handle();
}

using Requests = std::span<const grpc::ByteBuffer>;

void call(UnaryMethod method, const Caller& caller, Requests requests) { method(caller, requests[0]); }
void call(LongMethod method, const Caller& caller, Requests requests) { method(caller, requests[0], {}); }

void call(FeedMethod method, const Caller& caller, Requests requests) {
  // A large image is allowed, and only slow.
  if (method == draw) {
    v1::DrawRequest request;
    wire::unseal(requests[0], request);
    if (std::uint64_t{request.size().width()} * request.size().height() > 1 << 16) return;
  }
  const Feed feed = method(caller, requests[0], {});
  for (int replies = 0; replies < 8 && feed(); ++replies) {
  }
}

void call(StreamMethod method, const Caller& caller, Requests requests) {
  const auto stream = method(caller);
  for (const grpc::ByteBuffer& request : requests) {
    stream->receive(request);
    while (stream->backlog() > 0) stream->reply();
  }
  stream->conclude();
}

void fuzz(std::string input) {
  Engines engines([](Backend) { return std::make_unique<ReferenceEngine>(); }, Backend::kCpu,
                  {.bytes = 1 << 20}, 0);
  const Caller caller{engines};
  const std::string handle = upload_a_mesh(caller);
  if (const std::size_t at = input.find(std::string(32, 'H')); at != std::string::npos)
    input.replace(at, 32, handle);
  std::vector<grpc::ByteBuffer> requests;
  for (std::size_t at = input.find(kParting); at != std::string::npos;) {
    const std::size_t start = at + kParting.size();
    at = input.find(kParting, start);
    const grpc::Slice bytes(input.substr(start, at - start));
    requests.emplace_back(&bytes, 1);
  }
  for (std::size_t number = 0; number < methods().size() && !requests.empty(); ++number) {
    if (input.substr(0, input.find(kParting)) != name_of_method(number)) continue;
    try {
      std::visit([&](auto method) { call(method, caller, requests); }, methods()[number].handler);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

}  // namespace
}  // namespace vexform::server

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const google::protobuf::LogSilencer quiet;  // It complains of each string that is not UTF-8.
  vexform::server::fuzz({data, size});
  return 0;
}
