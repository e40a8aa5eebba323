#pragma once

#include <optional>
#include <string>

// A server's address is host:port or unix:PATH.

namespace vexform::wire {

inline constexpr std::size_t kLongestSocketPath = 107;

/// The path in unix:PATH or unix://PATH. Nothing for any other address.
std::optional<std::string> socket_path(std::string_view address);

/// Where the server at that address takes shared regions. Nothing for TCP, or if the path would be too long.
std::optional<std::string> sharing_path(std::string_view address);

/// Whether the host of a host:port is this machine's loopback.
bool is_loopback(std::string_view address);

}  // namespace vexform::wire
