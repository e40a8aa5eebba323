#pragma once

#include <grpcpp/completion_queue.h>

// What makes small calls quick, at both ends.

namespace vexform::wire {

/// A core that goes idle is slow to wake, and wakes with cold caches. So a lone thread whose last wait was
/// shorter than this looks for its next event without sleeping.
inline constexpr double kEagerSeconds = 200e-6;

/// Looks for an event without sleeping, for up to kEagerSeconds.
grpc::CompletionQueue::NextStatus next_eagerly(grpc::CompletionQueue& queue, void*& tag, bool& ok);

/// Turns off, for the whole process, a debugging aid that Debian's Abseil leaves on for every lock of gRPC's.
void skip_lock_order_checks();

}  // namespace vexform::wire
