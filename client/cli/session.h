#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <stop_token>
#include <string>

#include "vexform/client/cli/progress_bar.h"
#include "vexform/client/formats/files.h"
#include "vexform/client/remote/remote_engine.h"

namespace vexform::cli {

/// The options that every subcommand takes.
struct SharedOptions {
  std::string server;
  Backend backend = Backend::kAuto;
  bool share_memory = true;
  bool tls = false;
  TlsFiles tls_files;
  std::filesystem::path token_file;
  bool verify = false;
  bool json = false;
  bool quiet = false;
};

/// The engine and the terminal of one run of the command.
class Session {
 public:
  Session(SharedOptions options, std::stop_token stop)
      : options_(std::move(options)), stop_(std::move(stop)) {}

  /// Embedded or remote, and verifying if that was asked for.
  Engine& engine();

  /// Null unless a server was named.
  RemoteEngine* server();

  [[nodiscard]] RemoteOptions remote_options() const;
  [[nodiscard]] const SharedOptions& options() const { return options_; }

  /// For a summary: the backend, the server if there is one, and whether it was verified.
  [[nodiscard]] std::string where(Backend backend) const;

  /// Hooks up Ctrl-C and the progress bar.
  void attach(formats::FileOptions& options);

  /// Prints the command's result on stdout, in the form that was asked for.
  /// `optional` text is left out under --quiet.
  void print(const nlohmann::ordered_json& json, std::string_view text, bool optional = false);

  /// Prints `text` whatever the options, and throws if that fails.
  void write_to_stdout(std::string_view text);

  /// Prints on stderr, unless --quiet.
  void note(std::string_view text);

 private:
  SharedOptions options_;
  std::stop_token stop_;
  ProgressBar progress_;
  std::unique_ptr<RemoteEngine> remote_;
  std::unique_ptr<Engine> embedded_;
  std::unique_ptr<Engine> verifying_;
};

}  // namespace vexform::cli
