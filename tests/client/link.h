#pragma once

#include "../assertions.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/server/server.h"

namespace vexform::testing {

inline constexpr const char* kAnyPort = "127.0.0.1:0";

inline std::string unix_address() {
  static const TemporaryDirectory kFolder;
  return "unix:" + (kFolder.path() / "socket").string();
}

/// A server in this process, and an engine that calls it.
struct Link {
  explicit Link(const server::Settings& settings = {.address = kAnyPort}, const RemoteOptions& options = {})
      : server(settings), engine(server.address(), options) {}

  server::Server server;
  RemoteEngine engine;
};

}  // namespace vexform::testing
