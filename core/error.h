#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

namespace vexform {

/// Why a call failed. Each cause keeps its meaning over gRPC and maps to an exit status.
enum class Cause : std::uint8_t {
  kBadChain,       ///< The chain cannot be parsed or composed.
  kBadArgument,    ///< A layout, option or request makes no sense.
  kBadData,        ///< The input is malformed or truncated, or cannot take this transform.
  kOverflow,       ///< A finite value does not fit its output type.
  kPrecisionLost,  ///< The output type is too coarse for the result.
  kMismatch,       ///< Verification found a result that differs from the reference.
  kExhausted,      ///< Out of memory, on the host or the device, or over a quota.
  kUnavailable,    ///< No such backend here, a dead GPU context, or no server at the address.
  kCancelled,
  kSystem,    ///< The operating system or a library failed.
  kNotFound,  ///< No resident buffer has that handle.
  kConflict,  ///< A resident buffer is not at the version that a change expects.
  kDenied,    ///< The server did not accept the caller's token.
};

/// The one exception type that vexform throws. `what()` is written for the user.
class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

template <class... Args>
[[noreturn]] void throw_error(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(cause, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws Cause::kCancelled if a stop was asked for.
inline void throw_if_cancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw_error(Cause::kCancelled, "cancelled");
}

/// Runs `body`, and puts "`place`: " before the message of any Error that it throws.
template <class Body>
decltype(auto) with_error_context(std::string_view place, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw_error(error.cause(), "{}: {}", place, error.what());
  }
}

}  // namespace vexform
