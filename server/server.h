#pragma once

#include <memory>
#include <string>

#include "vexform/core/credentials.h"
#include "vexform/core/process.h"
#include "vexform/kernels/backends.h"
#include "vexform/server/rationing.h"

namespace vexform::server {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:50051";

struct Settings {
  /// host:port, where port 0 picks a free one, or unix:PATH.
  std::string address{kDefaultAddress};

  /// For TCP only. An authority makes it mutual.
  std::optional<TlsFiles> tls;

  /// If there are any, every call but those of health and reflection needs one.
  std::vector<Token> tokens;

  /// Allows an address that other machines can reach, though calls are not both encrypted and authenticated.
  bool insecure = false;

  /// For requests that name none.
  Backend backend = Backend::kAuto;

  /// By default, a quarter of this machine's memory, and an hour.
  StoreLimits store = {.bytes = get_available_memory() / 4, .idle = std::chrono::hours(1)};

  /// The most memory that clients on a unix socket may share with the server. 0 turns sharing off.
  std::uint64_t shared_bytes = get_available_memory() / 2;

  Rationing rationing;

  /// Whether the heap of this process is the server's alone, so that the budget can go by it too.
  bool owns_heap = false;

  /// If not empty, the host:port at which to serve Prometheus metrics. `insecure` applies to it too.
  std::string metrics_address;

  /// That serve calls at once.
  std::size_t threads = get_available_cpu_count();

  std::function<std::unique_ptr<LocalEngine>(Backend)> make_engine = vexform::make_engine;
};

/// Serves TransformService, BufferService, health checks and reflection from construction to destruction.
class Server {
 public:
  /// Throws if it cannot listen, or cannot have the default backend.
  explicit Server(const Settings& settings);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Gives the calls in progress a few seconds to end, and then cancels them.
  ~Server();

  /// With the real port.
  [[nodiscard]] const std::string& address() const;

  /// The same. Empty if no metrics are served.
  [[nodiscard]] std::string metrics_address() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vexform::server
