#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vexform {

/// What does the computing. The order is that of the wire's Backend.
enum class Backend : std::uint8_t { kAuto, kCuda, kCpu, kReference };

inline constexpr std::array<std::string_view, 4> kBackendNames = {"auto", "cuda", "cpu", "reference"};

constexpr std::string_view name_of(Backend backend) {
  return kBackendNames[static_cast<std::size_t>(backend)];
}

/// `name` is one of kBackendNames.
constexpr Backend backend_named(std::string_view name) {
  return static_cast<Backend>(std::ranges::find(kBackendNames, name) - kBackendNames.begin());
}

/// How much of a result is compared with the reference engine's.
enum class Coverage : std::uint8_t {
  kSample,  ///< The first, middle and last 64 records of each chunk.
  kAll,     ///< Every record, and the counts and bounds.
};

struct BackendStatus {
  Backend backend = Backend::kAuto;
  bool available = false;
  std::string detail;  ///< The hardware, or why there is none.
};

/// What a process, this one or a server, can do.
struct Capabilities {
  std::string version;
  std::vector<BackendStatus> backends;
  Backend default_backend = Backend::kAuto;
  std::vector<std::pair<std::string, std::uint64_t>> limits;  ///< By the names of the wire's Limits.
};

}  // namespace vexform
