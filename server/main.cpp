
#include <iostream>
#include <semaphore>

#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/proto/haste.h"
#include "vexform/server/log.h"
#include "vexform/server/options.h"

namespace {

using namespace vexform;

using server::LogLevel;

int serve(server::ProgramOptions options) {
  server::log_as_json(options.verbose ? LogLevel::debug : LogLevel::info);
  options.settings.owns_heap = true;
  // Otherwise gRPC ignores the limit on a read, and each idle connection keeps megabytes ready for its next.
  setenv("GRPC_EXPERIMENTS", "-tcp_read_chunks", 0);
  keep_large_blocks();
  limit_malloc_arenas();
  wire::skip_lock_order_checks();
  static std::binary_semaphore stop(0);
  on_stop_signal([] { stop.release(); });

  if (options.device) with_error_context("--device", [&] { set_default_cuda_device(*options.device); });
  const server::Server server(options.settings);
  std::cout << "listening on " << server.address() << '\n';
  if (const std::string metrics = server.metrics_address(); !metrics.empty())
    std::cout << "metrics on " << metrics << '\n';
  std::cout.flush();
  while (!stop.try_acquire_for(std::chrono::seconds(1))) {
    if (!is_cuda_context_lost()) continue;
    server::log(LogLevel::critical, "stopping: the GPU has failed, and only a new process can use it");
    return 1;
  }
  server::log(LogLevel::info, "stopping");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return vexform::run_program("vexform-server", [&] {
    const auto options = server::read_options(argc, argv);
    return std::holds_alternative<int>(options) ? std::get<int>(options)
                                                : serve(std::get<server::ProgramOptions>(options));
  });
}
