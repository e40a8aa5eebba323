#pragma once

#include <spdlog/common.h>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vexform::server {

using LogLevel = spdlog::level::level_enum;
using LogFields = std::vector<std::pair<const char*, std::variant<std::string, std::uint64_t, double>>>;

/// For a program: from now on, its log and gRPC's are JSON objects on stderr, one a line.
void log_as_json(LogLevel least);

[[nodiscard]] bool logs(LogLevel level);
void log(LogLevel level, std::string_view message, const LogFields& fields = {});

}  // namespace vexform::server
