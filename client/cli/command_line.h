#pragma once

#include <span>
#include <stop_token>

namespace vexform::batch {
struct Cluster;
}

namespace vexform::cli {

/// What the program around the command gives it.
struct Host {
  std::stop_token stop;
  const batch::Cluster* cluster = nullptr;  ///< For `batch`.
};

/// Parses the arguments, of which the first is the program's name, and does what they say. Returns the exit
/// status, or throws.
int run_command_line(std::span<const char* const> arguments, const Host& host);

}  // namespace vexform::cli
