#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include "vexform/server/desk.h"
#include "vexform/server/gate.h"
#include "vexform/server/metrics.h"
#include "vexform/server/workers.h"

namespace vexform::server {

/// What the calls of vexform.v1 work with.
struct Office {
  grpc::AsyncGenericService& service;
  const Gate& gate;
  Budget& budget;
  Engines& engines;
  Workers& workers;
  Metrics* metrics;  ///< Null if none are served.
};

/// Accepts and answers calls from now until the server shuts down.
///
/// All are taken as streams of raw bytes. Of a method that it knows to be unary, gRPC would read the whole
/// request before the budget or the gate had heard of the call.
void accept_rpcs(const Office& office, Desk& desk);

}  // namespace vexform::server
