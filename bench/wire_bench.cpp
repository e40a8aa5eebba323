// Round trips through servers, beside their limits. wire.py starts them, and names them in the environment:
// VEXFORM_SERVER on TCP, VEXFORM_ECHO as "HOST RAW_PORT GRPC_PORT POLLING_GRPC_PORT", and if there are such,
// VEXFORM_UNIX_SERVER and VEXFORM_TLS_SERVER.

#include <grpcpp/create_channel.h>

#include <sstream>

#include "harness.h"
#include "vexform/client/bench/echo.h"
#include "vexform/client/remote/link.h"
#include "vexform/kernels/backends.h"

namespace vexform::bench {
namespace {

constexpr std::size_t kLarge = 20'000'000;
constexpr std::array<std::size_t, 3> kCounts = {1000, 100'000, kLarge};

struct Arrays {
  Arrays(Buffer from, Buffer to) : input(std::move(from)), output(std::move(to)) {
    fill(named_layouts()[0].layout, input.data(), kLarge);
  }

  [[nodiscard]] Chunk chunk(std::size_t count) const { return {count, input.data(), output.data()}; }

  Buffer input;
  Buffer output;
};

const Arrays& ordinary() {
  static const Arrays kArrays(Buffer::on_host(kLarge * 12), Buffer::on_host(kLarge * 12));
  return kArrays;
}

void add_transform(std::string_view work, std::string_view who, Engine& engine, const Arrays& arrays,
                   std::size_t count, const Layout& layout = named_layouts()[0].layout) {
  add(work, who, count, [&engine, layout, chunk = arrays.chunk(count)] {
    return [&engine, layout, chunk] { engine.transform(affine(), layout, chunk); };
  });
}

void add_measure(std::string_view work, std::string_view who, Engine& engine, const Arrays& arrays) {
  add(work, who, kLarge, [&] {
    return
        [&] { engine.measure(affine(), named_layouts()[0].layout, arrays.chunk(kLarge), Centroid::kSkip); };
  });
}

void add_raw(std::string_view work, Echo& echo, std::size_t count, std::size_t stride = 12) {
  add(work, "raw socket", count, [&echo, size = count * stride] {
    return [&echo, size] { echo.round_trip({ordinary().input.data(), size}, ordinary().output.data()); };
  });
}

void add_grpc_echo(std::string_view who, const std::string& address, bool polls) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  const auto stub = std::make_shared<grpc::GenericStub>(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  add("TCP", who, kCounts[0], [=] {
    const grpc::Slice bytes(ordinary().input.data(), kCounts[0] * 12, grpc::Slice::STATIC_SLICE);
    return [stub, polls, request = grpc::ByteBuffer(&bytes, 1),
            path = std::string("/vexform.v1.TransformService/Transform")] {
      remote::CallState state;
      grpc::ByteBuffer reply;
      grpc::Status status;
      const auto call = stub->PrepareUnaryCall(&state.context, path, request, &state.queue);
      call->StartCall();
      call->Finish(&reply, &status, &status);
      bool ok = false;
      state.next(ok, polls);
      if (!status.ok()) throw_error(Cause::kUnavailable, "the echo failed: {}", status.error_message());
    };
  });
}

void add_tcp() {
  std::string host;
  std::uint16_t raw_port = 0;
  std::array<std::string, 2> grpc_ports;
  std::istringstream(setting("VEXFORM_ECHO")) >> host >> raw_port >> grpc_ports[0] >> grpc_ports[1];
  static RemoteEngine engine(setting("VEXFORM_SERVER"));
  static Echo echo(host, raw_port);
  for (const std::size_t count : kCounts) {
    add_transform("TCP", "vexform", engine, ordinary(), count);
    add_raw("TCP", echo, count);
  }
  add_grpc_echo("gRPC echo", host + ":" + grpc_ports[0], false);
  add_grpc_echo("gRPC echo, polling", host + ":" + grpc_ports[1], true);
  add_measure("TCP, measure", "vexform", engine, ordinary());
  for (const std::size_t stride : {16, 32}) {
    const std::string work = fmt::format("TCP, xyz in {} bytes", stride);
    add_transform(work, "vexform", engine, ordinary(), kLarge / 4,
                  Layout::records(stride, {Attribute::at(0, Role::kXyz, Scalar::kFloat32)}));
    add_raw(work, echo, kLarge / 4, stride);
  }
}

void add_unix(const std::string& address) {
  static RemoteEngine streaming(address, {.share_memory = false});
  static RemoteEngine sharing(address);
  static const auto kEmbedded = make_engine(Backend::kAuto);
  static Echo echo(Echo::Family::kUnix);
  static const Arrays kShared(sharing.allocate(kLarge * 12), sharing.allocate(kLarge * 12));
  if (!sharing.shares(kShared.output)) throw_error(Cause::kUnavailable, "the server does not share memory");
  for (const std::size_t count : kCounts) {
    add_transform("unix stream", "vexform", streaming, ordinary(), count);
    add_raw("unix stream", echo, count);
    add_transform("shared ring", "vexform", sharing, ordinary(), count);
    add_transform("shared buffers", "vexform", sharing, kShared, count);
    add_transform("shared buffers", "embedded", *kEmbedded, ordinary(), count);
  }
  add_measure("shared buffers, measure", "vexform", sharing, kShared);
  add_measure("shared buffers, measure", "embedded", *kEmbedded, ordinary());
}

void add_tls(const std::string& address) {
  static RemoteEngine engine(address, {.tls = TlsFiles{.authority = setting("VEXFORM_TLS_CA")}});
  for (const std::size_t count : kCounts) add_transform("TCP", "vexform, TLS", engine, ordinary(), count);
}

void add_all() {
  tune_process_for_calls();
  add_tcp();
  if (const char* address = std::getenv("VEXFORM_TLS_SERVER")) add_tls(address);
  if (const char* address = std::getenv("VEXFORM_UNIX_SERVER")) add_unix(address);
}

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) { return vexform::bench::run(argc, argv, vexform::bench::add_all); }
