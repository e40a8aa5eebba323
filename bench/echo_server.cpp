// The far end of the wire benchmark's limits, on the IPv4 address that it is given. It prints its port.
// usage: echo_server HOST raw|grpc|polling
//
// `grpc` answers a unary call with its request, in raw bytes, from one thread. `polling` also looks for the
// next call without sleeping, as vexform-server does.

#include <grpcpp/server_builder.h>

#include <iostream>

#include "vexform/client/bench/echo.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/core/process.h"
#include "vexform/proto/haste.h"
#include "vexform/v1/transform_service.grpc.pb.h"

namespace vexform::bench {
namespace {

[[noreturn]] void serve_raw(const std::string& host) {
  std::uint16_t port = 0;
  const FileDescriptor listener = listen_on(host, port);
  std::cout << port << '\n' << std::flush;
  for (;;) std::thread([socket = accept_from(listener)] { echo(socket); }).detach();
}

struct Service : v1::TransformService::WithRawMethod_Transform<v1::TransformService::AsyncService> {};

struct Call {
  Call(Service& service, grpc::ServerCompletionQueue& queue) {
    service.RequestTransform(&context, &message, &responder, &queue, &queue, this);
  }

  grpc::ServerContext context;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder{&context};
  grpc::ByteBuffer message;
  bool answered = false;
};

[[noreturn]] void serve_grpc(const std::string& host, bool polls) {
  Service service;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(host + ":0", grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  std::cout << port << '\n' << std::flush;
  new Call(service, *queue);
  for (;;) {
    void* tag = nullptr;
    bool ok = false;
    if (!polls || wire::next_eagerly(*queue, tag, ok) != grpc::CompletionQueue::GOT_EVENT)
      queue->Next(&tag, &ok);
    auto* call = static_cast<Call*>(tag);
    if (std::exchange(call->answered, true)) {
      delete call;
    } else {
      new Call(service, *queue);
      call->responder.Finish(call->message, grpc::Status::OK, call);
    }
  }
}

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) {
  return vexform::run_program("echo_server", [&] {
    if (argc != 3) return 2;
    vexform::tune_process_for_calls();
    const std::string_view kind = argv[2];
    if (kind == "raw") vexform::bench::serve_raw(argv[1]);
    vexform::bench::serve_grpc(argv[1], kind == "polling");
  });
}
