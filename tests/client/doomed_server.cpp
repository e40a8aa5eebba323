// A server that prints its address, and kills itself on being given its Nth chunk, of which it spoils half.
//
// usage: doomed_server ADDRESS N

#include <csignal>
#include <iostream>
#include <thread>

#include "../kernels/fake_engines.h"
#include "vexform/server/server.h"

int main(int /*argc*/, char** argv) {
  using namespace vexform;
  return run_program("doomed_server", [&] {
    std::atomic<int> left = std::stoi(argv[2]);
    const auto watch = [&](const Layout& layout, const Chunk& chunk) {
      if (--left > 0) return;
      std::fill_n(chunk.outputs[0], layout.output_span(0, chunk.count) / 2, std::byte{0x55});
      std::raise(SIGKILL);
    };
    const server::Server server({.address = argv[1], .make_engine = [&](Backend) {
                                   return std::make_unique<testing::SpyEngine>(watch);
                                 }});
    std::cout << server.address() << '\n' << std::flush;
    std::this_thread::sleep_for(std::chrono::seconds(30));
    return 1;
  });
}
