#include <pthread.h>

#include <thread>
#include <vector>

#include "block.h"

namespace vexform::emulator {
namespace {

thread_local pthread_barrier_t* barrier = nullptr;

}  // namespace

void synchronize_block() { pthread_barrier_wait(barrier); }

void run_block(const ThreadContext& block, bool /*last_thread_first*/, const std::function<void()>& thread) {
  pthread_barrier_t shared;
  pthread_barrier_init(&shared, nullptr, block.block_size.x);
  std::vector<std::jthread> threads;
  threads.reserve(block.block_size.x);
  for (unsigned i = 0; i < block.block_size.x; ++i) {
    threads.emplace_back([&, i] {
      current = block;
      current.thread.x = i;
      barrier = &shared;
      thread();
    });
  }
  threads.clear();
  pthread_barrier_destroy(&shared);
}

}  // namespace vexform::emulator
