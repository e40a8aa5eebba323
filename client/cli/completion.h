#pragma once

#include <CLI/App.hpp>

#include <string>

namespace vexform::cli {

enum class Shell : std::uint8_t { kBash, kZsh, kFish };

/// A script that completes the subcommands, options and choices of `app`, and otherwise the names of files.
std::string completion_script(const CLI::App& app, Shell shell);

}  // namespace vexform::cli
