#pragma once

#include <stop_token>

#include "vexform/server/listening.h"
#include "vexform/server/regions.h"
#include "vexform/server/workers.h"

namespace vexform::server {

/// Answers the requests of sharing.proto until `stop`, and frees a client's regions when it goes.
void serve_sharing(const std::stop_token& stop, const UnixListener& listener, Regions& regions,
                   Workers& workers);

}  // namespace vexform::server
