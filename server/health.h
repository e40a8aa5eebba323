#pragma once

#include "grpc/health/v1/health.grpc.pb.h"
#include "vexform/server/desk.h"

// The standard health service. gRPC's own brings a thread that takes over the waiting on sockets, and so
// stands between every request and the thread that serves it.

namespace vexform::server {

using Health = grpc::health::v1::Health::AsyncService;

/// Accepts checks and watches from now on. `names` are those of the services that are served.
void accept_health_calls(Health& health, Desk& desk, const std::vector<std::string>& names);

}  // namespace vexform::server
