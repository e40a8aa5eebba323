#pragma once

#include <chrono>
#include <cstdint>

namespace vexform::server {

using Seconds = std::chrono::duration<double>;

/// What calls in progress may take. Resident buffers and shared memory have quotas of their own.
struct Rationing {
  /// Room for the largest message, its reply, and some small calls.
  static constexpr std::uint64_t kLeastBytes = 128 << 20;

  std::uint64_t bytes = 256 << 20;

  /// How many calls may wait for room, and for how long.
  std::size_t queue_calls = 1024;
  Seconds queue_wait{10};

  /// How long a call may wait for its client to send or take a message.
  Seconds stall{60};
};

}  // namespace vexform::server
