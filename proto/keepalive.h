#pragma once

#include <grpc/grpc.h>

#include <array>
#include <utility>

namespace vexform::wire {

/// For both ends of TCP. During a call, an end that has heard nothing for 20 seconds pings the other, and
/// gives it up 20 seconds later. A unix socket needs none of this: it closes when its peer dies.
inline constexpr auto kKeepalive = std::to_array<std::pair<const char*, int>>({
    {GRPC_ARG_KEEPALIVE_TIME_MS, 20'000},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},  // No limit, since a call may be long and silent.
    {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
     5000},  // By default a server drops those that ping so often.
});

}  // namespace vexform::wire
