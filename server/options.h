#pragma once

#include <variant>

#include "vexform/server/server.h"

namespace vexform::server {

struct ProgramOptions {
  Settings settings;
  std::optional<int> device;
  bool verbose = false;
};

/// From the flags, then a config file, then the environment. Gives an exit status instead if it has printed
/// help, or what is wrong.
std::variant<ProgramOptions, int> read_options(int argc, char** argv);

}  // namespace vexform::server
