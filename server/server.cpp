#include "vexform/server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/server_posix.h>
#include <sys/socket.h>

#include <condition_variable>
#include <thread>

#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/kernels/host_backend.h"
#include "vexform/proto/address.h"
#include "vexform/proto/envelope.h"
#include "vexform/proto/keepalive.h"
#include "vexform/server/health.h"
#include "vexform/server/rpc.h"
#include "vexform/server/sharing.h"
#include "vexform/v1/buffer_service.grpc.pb.h"
#include "vexform/v1/transform_service.grpc.pb.h"

namespace vexform::server {
namespace {

constexpr std::chrono::seconds kGrace{5};

// Every connection keeps a buffer of up to this size ready for its next read.
constexpr int kReadBytes = 256 << 10;

// Gives back the memory of expired buffers, even while no call comes, and counts connections by their
// descriptors.
void keep_sweeping(const std::stop_token& stop, Store& store, std::atomic<std::size_t>& descriptors) {
  std::mutex mutex;
  std::condition_variable_any never;
  for (std::unique_lock lock(mutex); !stop.stop_requested();) {
    never.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
    store.remove_expired_buffers();
    std::error_code error;
    const auto open = std::distance(std::filesystem::directory_iterator("/proc/self/fd", error), {});
    if (!error) descriptors = open;
  }
}

void keep_accepting(const std::stop_token& stop, const UnixListener& listener, grpc::Server& server) {
  const std::stop_callback on_stop(stop, [&] { listener.interrupt(); });
  while (!stop.stop_requested()) {
    if (FileDescriptor connection = listener.accept()) {
      wire::widen(connection);
      grpc::AddInsecureChannelFromFd(&server, connection.release());
    }
  }
}

// The heap in use, less that of resident buffers, each of which also has a description, and less the read
// buffers of more connections than a quarter of the budget is for. Ending calls would free neither.
std::function<std::uint64_t()> watch_heap(Store& store, const Rationing& rationing,
                                          const std::atomic<std::size_t>& descriptors) {
  return [&store, &descriptors, quarter = rationing.bytes / 4] {
    constexpr std::uint64_t kDescriptionBytes = 2048;
    const std::uint64_t besides = HostBackend::get_heap_bytes() + (store.buffers() * kDescriptionBytes) +
                                  std::max<std::uint64_t>(descriptors * kReadBytes, quarter) - quarter;
    return std::max(heap_in_use(), besides) - besides;
  };
}

void limit_memory(grpc::ServerBuilder& builder, const Rationing& rationing) {
  if (rationing.bytes < Rationing::kLeastBytes)
    throw_error(Cause::kBadArgument, "the memory budget must be at least {} MiB",
                Rationing::kLeastBytes >> 20);
  builder.SetMaxReceiveMessageSize(wire::kMaxMessageBytes);
  builder.AddChannelArgument(GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, kReadBytes);
  // The last resort, since at its quota gRPC cancels calls at random. The budget does not see what is sent to
  // the health and reflection services.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(2 * rationing.bytes));
}

std::unique_ptr<Metrics> serve_metrics(const Settings& settings, const Gate& gate, Budget& budget,
                                       Engines& engines) {
  if (settings.metrics_address.empty()) return nullptr;
  return with_error_context("metrics", [&] {
    check_tcp_address(settings.metrics_address, settings.insecure || gate.closed());
    return std::make_unique<Metrics>(settings.metrics_address, budget, engines);
  });
}

// The unix sockets of a server. One on TCP has neither.
struct Sockets {
  Sockets(const Settings& settings, const Gate& gate) {
    const std::optional<std::string> path = wire::socket_path(settings.address);
    if (!path) {
      check_tcp_address(settings.address, settings.insecure || gate.closed());
      return;
    }
    if (settings.tls)
      throw_error(Cause::kBadArgument,
                  "TLS is for TCP. A unix socket is open to its owner only, and can take tokens");
    calls.emplace(*path, SOCK_STREAM);
    if (const auto beside = wire::sharing_path(settings.address); beside && settings.shared_bytes > 0)
      sharing.emplace(*beside, SOCK_SEQPACKET);
  }

  void vacate() {
    if (sharing) sharing->vacate();
    if (calls) calls->vacate();
  }

  std::optional<UnixListener> calls;
  std::optional<UnixListener> sharing;
};

}  // namespace

struct Server::State {
  explicit State(const Settings& settings)
      : gate(settings.tls, settings.tokens),
        sockets(settings, gate),
        engines(settings.make_engine, settings.backend, settings.store,
                sockets.sharing ? settings.shared_bytes : 0),
        budget(settings.rationing, settings.store.idle.value_or(settings.rationing.stall),
               settings.owns_heap ? watch_heap(engines.store(), settings.rationing, descriptors) : nullptr),
        metrics(serve_metrics(settings, gate, budget, engines)) {}

  Gate gate;
  Sockets sockets;
  Engines engines;
  std::atomic<std::size_t> descriptors = 0;
  Budget budget;
  std::unique_ptr<Metrics> metrics;
  grpc::AsyncGenericService service;
  v1::TransformService::Service transform_name;
  v1::BufferService::Service buffer_name;
  Health health;
  Workers workers{std::max<std::size_t>(get_available_cpu_count(), 4)};
  Office office{service, gate, budget, engines, workers, metrics.get()};
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<Desk> desk;
  std::jthread sweeper;
  std::jthread acceptor;
  std::jthread sharer;
  std::string address;
};

Server::Server(const Settings& settings) : state_(std::make_unique<State>(settings)) {
  const auto& [calls, sharing] = state_->sockets;
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  grpc::ServerBuilder builder;
  int port = 0;
  if (!calls) {
    builder.AddListeningPort(settings.address, state_->gate.credentials(), &port);
    for (const auto& [name, value] : wire::kKeepalive) builder.AddChannelArgument(name, value);
  }
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Or two servers would share a port in silence.
  limit_memory(builder, settings.rationing);
  builder.RegisterAsyncGenericService(&state_->service);
  // Reflection lists only registered services. Under a host that no one calls, they take no calls.
  builder.RegisterService("vexform.invalid", &state_->transform_name);
  builder.RegisterService("vexform.invalid", &state_->buffer_name);
  builder.RegisterService(&state_->health);
  state_->queue = builder.AddCompletionQueue();
  state_->server = builder.BuildAndStart();
  if (!state_->server) fail_to_listen(settings.address);
  state_->address = calls ? settings.address : bound_address(settings.address, port);
  state_->desk = std::make_unique<Desk>(*state_->queue, state_->budget, settings.threads);
  Desk& desk = *state_->desk;
  accept_rpcs(state_->office, desk);
  accept_health_calls(state_->health, desk,
                      {v1::TransformService::service_full_name(), v1::BufferService::service_full_name()});
  state_->sweeper =
      std::jthread(keep_sweeping, std::ref(state_->engines.store()), std::ref(state_->descriptors));
  if (calls) state_->acceptor = std::jthread(keep_accepting, std::cref(*calls), std::ref(*state_->server));
  if (sharing)
    state_->sharer = std::jthread(serve_sharing, std::cref(*sharing), std::ref(state_->engines.regions()),
                                  std::ref(state_->workers));
}

Server::~Server() {
  state_->sockets.vacate();
  state_->acceptor = {};
  state_->desk->draining.request_stop();
  state_->server->Shutdown(std::chrono::system_clock::now() + kGrace);
}

const std::string& Server::address() const { return state_->address; }

std::string Server::metrics_address() const { return state_->metrics ? state_->metrics->address() : ""; }

}  // namespace vexform::server
