#include "vexform/client/cli/session.h"

#include <unistd.h>

#include <iostream>

#include "vexform/client/formats/json.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"
#include "vexform/kernels/backends.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform::cli {

RemoteOptions Session::remote_options() const {
  RemoteOptions remote{.backend = options_.backend, .stop = stop_, .share_memory = options_.share_memory};
  if (options_.verify) remote.verify = Coverage::kAll;
  remote.tls = client_tls(options_.tls, options_.tls_files);
  remote.token = client_token(options_.token_file);
  return remote;
}

RemoteEngine* Session::server() {
  if (!remote_ && !options_.server.empty())
    remote_ = std::make_unique<RemoteEngine>(options_.server, remote_options());
  return remote_.get();
}

Engine& Session::engine() {
  if (server() == nullptr && !embedded_) embedded_ = make_engine(options_.backend);
  Engine& plain = embedded_ ? *embedded_ : *remote_;
  if (options_.verify && !verifying_) verifying_ = std::make_unique<VerifyingEngine>(plain, Coverage::kAll);
  return verifying_ ? *verifying_ : plain;
}

std::string Session::where(Backend backend) const {
  return fmt::format("{}{}{}", name_of(backend),
                     options_.server.empty() ? "" : " at " + replace_control_characters(options_.server),
                     options_.verify ? ", verified" : "");
}

void Session::attach(formats::FileOptions& options) {
  options.stop = stop_;
  if (options_.quiet || isatty(STDERR_FILENO) == 0) return;
  options.on_progress = [this](std::string_view stage, double share) { progress_.show(stage, share); };
}

void Session::print(const nlohmann::ordered_json& json, std::string_view text, bool optional) {
  if (options_.json) {
    write_to_stdout(formats::line_of(json) + '\n');
  } else {
    write_to_stdout(optional && options_.quiet ? "" : text);
  }
}

void Session::write_to_stdout(std::string_view text) {
  progress_.clear();
  if (!(std::cout << text).flush()) throw_error(Cause::kSystem, "cannot write to standard output");
}

void Session::note(std::string_view text) {
  progress_.clear();
  if (!options_.quiet) std::cerr << "note: " << text << '\n';
}

}  // namespace vexform::cli
