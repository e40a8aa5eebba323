#include <sanitizer/asan_interface.h>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "block.h"

namespace vexform::emulator {
namespace {

using boost::context::fiber;

thread_local fiber* scheduler = nullptr;

// A fiber's first frames never return, so AddressSanitizer still has them marked when the stack is reused.
struct Stacks {
  boost::context::pooled_fixedsize_stack pool{128 << 10};

  void deallocate(boost::context::stack_context& stack) { pool.deallocate(stack); }

  boost::context::stack_context allocate() {
    const boost::context::stack_context stack = pool.allocate();
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack.sp) - 4096, 4096);
    return stack;
  }
};

}  // namespace

void synchronize_block() {
  fiber* back = scheduler;
  *back = std::move(*back).resume();
  scheduler = back;
}

void run_block(const ThreadContext& block, bool last_thread_first, const std::function<void()>& thread) {
  static Stacks stacks;
  const unsigned size = block.block_size.x;
  std::vector<fiber> fibers(size);
  for (fiber& one : fibers) {
    one = fiber(std::allocator_arg, stacks, [&](fiber&& caller) {
      fiber back = std::move(caller);
      scheduler = &back;
      thread();
      return back;
    });
  }
  current = block;
  for (;;) {
    unsigned waiting = 0;
    for (unsigned i = 0; i < size; ++i) {
      current.thread.x = last_thread_first ? size - 1 - i : i;
      fiber& one = fibers[current.thread.x];
      one = std::move(one).resume();
      waiting += one ? 1 : 0;
    }
    if (waiting == 0) return;
    if (waiting < size) {
      std::cerr << "emulator: only some threads of a block reached a barrier\n";
      std::abort();
    }
  }
}

}  // namespace vexform::emulator
