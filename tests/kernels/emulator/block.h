#pragma once

#include <vector_types.h>

#include <cstddef>
#include <functional>

namespace vexform::emulator {

/// What a kernel's thread knows of itself.
struct ThreadContext {
  uint3 thread{};
  uint3 block{};
  uint3 block_size{};
  uint3 grid_size{};
  std::byte* shared = nullptr;
};

inline thread_local ThreadContext current;

/// __syncthreads.
void synchronize_block();

// A thread's asynchronous copies. One spoils its target as it starts, and fills it only when it is waited
// for.
void start_copy(void* to, const void* from, std::size_t size);
void commit_copies();
void wait_for_copies(std::size_t pending_commits);

/// Runs every thread of one block to its end: as fibers, each as far ahead as the barriers let it go,
/// or under ThreadSanitizer as real threads.
void run_block(const ThreadContext& block, bool last_thread_first, const std::function<void()>& thread);

}  // namespace vexform::emulator
