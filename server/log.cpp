#include "vexform/server/log.h"

#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <nlohmann/json.hpp>

namespace vexform::server {

void log_as_json(LogLevel least) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("vexform"));
  spdlog::set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", spdlog::pattern_time_type::utc);
  spdlog::set_level(least);
  gpr_set_log_function([](gpr_log_func_args* entry) {
    log(entry->severity == GPR_LOG_SEVERITY_ERROR ? LogLevel::warn : LogLevel::info, entry->message,
        {{"from", "grpc"}});
  });
}

bool logs(LogLevel level) { return spdlog::should_log(level); }

void log(LogLevel level, std::string_view message, const LogFields& fields) {
  nlohmann::ordered_json entry = {{"message", message}};
  for (const auto& field : fields)
    std::visit([&](const auto& value) { entry[field.first] = value; }, field.second);
  const std::string text = entry.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  spdlog::log(level, std::string_view(text).substr(1, text.size() - 2));
}

}  // namespace vexform::server
