#include <csignal>

#include "vexform/client/cli/command_line.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/core/process.h"

int main(int argc, char** argv) {
  using namespace vexform;
  return run_program("vexform", [&] {
    tune_process_for_calls();
    std::signal(SIGXFSZ, SIG_IGN);  // So that a file over the limit is an error, and is cleaned up.
    const std::stop_source stop;
    on_stop_signal([stop] { std::stop_source(stop).request_stop(); });
    return cli::run_command_line({argv, argv + argc}, {stop.get_token()});
  });
}
