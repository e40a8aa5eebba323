#include "vexform/server/options.h"

#include <CLI/CLI.hpp>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::server {
namespace {

constexpr const char* kExamples = R"(Examples:
  vexform-server                                 listen on 127.0.0.1:50051
  vexform-server --listen 127.0.0.1:0            pick a free port, and print it
  vexform-server --listen unix:/tmp/vexform.sock --backend cuda
  vexform-server --listen 0.0.0.0:50051 --tls-cert server.pem --tls-key server.key --token-file tokens)";

// --tls-cert is also VEXFORM_SERVER_TLS_CERT.
void name_variables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    std::string name = option->get_lnames().front();
    std::ranges::transform(name, name.begin(),
                           [](char c) { return c == '-' ? '_' : static_cast<char>(std::toupper(c)); });
    option->envname("VEXFORM_SERVER_" + name);
  }
}

void add_rationing(CLI::App& app, Rationing& rationing) {
  app.add_option("--memory-bytes", rationing.bytes, "The budget for all calls in progress; 256MiB by default")
      ->transform(CLI::AsSizeValue(true))
      ->check(CLI::Range(std::uint64_t{0}, std::uint64_t{1} << 50).description(""))
      ->type_name("SIZE");
  app.add_option("--queue-calls", rationing.queue_calls, "How many calls may wait for room; 1024 by default")
      ->check(CLI::Range(0, 16384))
      ->type_name("COUNT");
  const auto add_seconds = [&](const char* name, Seconds& value, const char* description) {
    app.add_option_function<double>(
           name, [&value](double seconds) { value = Seconds(seconds); }, description)
        ->check(CLI::Range(0.01, 1e9))
        ->type_name("SECONDS");
  };
  add_seconds("--queue-seconds", rationing.queue_wait, "How long they may wait; 10 by default");
  add_seconds("--stall-seconds", rationing.stall,
              "End a call whose client is silent for this long; 60 by default");
}

// CLI11 skips an empty variable or config name, and takes an empty flag in a file for true. Each is likely to
// be a template with a hole in it, and could turn a check off.
void check_nothing_is_empty(const CLI::App& app) {
  for (const CLI::Option* option : app.get_options()) check_not_empty(option->get_envname().c_str());
  if (app.get_config_ptr()->count() == 0) return;
  const auto path = app.get_config_ptr()->as<std::string>();
  if (path.empty()) throw_error(Cause::kBadArgument, "--config: the name is empty");
  for (const CLI::ConfigItem& item : CLI::ConfigBase().from_file(path)) {
    if (item.inputs.empty() || item.inputs[0].empty())
      throw_error(Cause::kBadArgument, "{}: {} is empty", replace_control_characters(path),
                  replace_control_characters(item.name));
  }
}

}  // namespace

std::variant<ProgramOptions, int> read_options(int argc, char** argv) {
  ProgramOptions options;
  Settings& settings = options.settings;
  TlsFiles tls;
  std::filesystem::path token_file;
  std::string backend = "auto";
  CLI::App app("Transforms vertex buffers over gRPC.", "vexform-server");
  app.footer(kExamples);
  app.set_version_flag("--version", std::string(version()));
  app.add_option("--listen", settings.address, "host:port or unix:PATH")
      ->type_name("ADDRESS")
      ->capture_default_str();
  app.add_option("--backend", backend, "For requests that name none")
      ->check(CLI::IsMember(std::vector<std::string>(kBackendNames.begin(), kBackendNames.end())))
      ->capture_default_str();
  app.add_option(
         "--resident-bytes", settings.store.bytes,
         "The quota for resident buffers, such as 8GiB; a quarter of this machine's memory by default")
      ->transform(CLI::AsSizeValue(true))
      ->type_name("SIZE");
  app.add_option_function<double>(
         "--idle-seconds",
         [&](double seconds) {
           settings.store.idle =
               seconds > 0 ? std::optional(std::chrono::duration<double>(seconds)) : std::nullopt;
         },
         "Release a resident buffer that goes unused for this long; 3600 by default, 0 for never")
      ->check(CLI::Range(0.0, 1e9))
      ->type_name("SECONDS");
  app.add_option("--shared-bytes", settings.shared_bytes,
                 "The most memory that clients on a unix socket may share; half of this machine's by "
                 "default, 0 for none")
      ->transform(CLI::AsSizeValue(true))
      ->type_name("SIZE");
  add_rationing(app, settings.rationing);
  app.add_option("--metrics", settings.metrics_address,
                 "Serve Prometheus metrics at host:port, in plain HTTP")
      ->type_name("ADDRESS");
  app.add_option("--device", options.device, "The GPU, by CUDA's number; 0 by default")->type_name("NUMBER");
  const auto add_file = [&](const char* name, std::filesystem::path& path, const char* description) {
    app.add_option(name, path, description)->type_name("FILE")->check(validate_file_option);
  };
  add_file("--tls-cert", tls.certificate, "The server's certificate chain, in PEM");
  add_file("--tls-key", tls.key, "Its key");
  add_file("--tls-client-ca", tls.authority, "Accept only clients whose certificate this signed");
  add_file("--token-file", token_file,
           "Accept only these bearer tokens, one a line; or set VEXFORM_SERVER_TOKEN");
  app.add_flag("--insecure", settings.insecure,
               "Allow an address that other machines can reach, without both TLS and authentication");
  app.add_flag("--verbose", options.verbose, "Log every call");
  name_variables(app);
  app.set_config("--config", "", "A TOML or INI file of these options")->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ConfigError& error) {
    // No option has so long a name, and it may be a secret from a file that was given in error.
    const std::string_view name = split(error.what(), " ").back();
    throw_error(Cause::kBadArgument, "--config: {} is not an option",
                name.size() < kShortestSecret ? quote(name) : "a name in it");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  check_nothing_is_empty(app);
  settings.backend = backend_named(backend);
  if (!tls.certificate.empty() || !tls.key.empty() || !tls.authority.empty()) settings.tls = tls;
  settings.tokens = read_tokens(token_file, "VEXFORM_SERVER_TOKEN");
  return options;
}

}  // namespace vexform::server
