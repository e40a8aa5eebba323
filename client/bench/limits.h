#pragma once

#include <functional>
#include <optional>
#include <span>

#include "vexform/core/backend.h"

namespace vexform::bench {

/// Where the records of a trial lie.
enum class Residence : std::uint8_t { kHost, kPinned, kShared, kResident };

inline constexpr std::array<std::string_view, 4> kResidenceNames = {"host", "pinned", "shared", "resident"};

/// The narrowest thing that some work's bytes must pass through, with nothing else to do.
struct Limit {
  std::string_view name;

  /// Makes a call that moves the bytes there and back once.
  std::function<std::function<void()>(std::span<const std::byte> input, std::byte* output)> make_call;
};

/// `server` is an address, or empty for an embedded engine. Nothing if the limit is on another machine.
std::optional<Limit> limit_of(Backend ran, Residence residence, std::string_view server);

}  // namespace vexform::bench
