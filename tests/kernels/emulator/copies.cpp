#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <vector>

#include "block.h"

namespace vexform::emulator {
namespace {

struct Copy {
  void* to;
  const void* from;
  std::size_t size;
  std::size_t commit;
};

struct Copies {
  std::vector<Copy> started;
  std::size_t commits = 0;
};

Copies& get_thread_copies() {
  thread_local std::vector<Copies> of_threads(1024);  // Fibers share a real thread.
  return of_threads[current.thread.x];
}

}  // namespace

void start_copy(void* to, const void* from, std::size_t size) {
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) % size != 0) {
    std::cerr << "emulator: an asynchronous copy is not aligned\n";
    std::abort();
  }
  std::memset(to, 0x5A, size);
  get_thread_copies().started.push_back({to, from, size, get_thread_copies().commits});
}

void commit_copies() { ++get_thread_copies().commits; }

void wait_for_copies(std::size_t pending_commits) {
  Copies& own = get_thread_copies();
  const auto due = [&](const Copy& copy) { return copy.commit + pending_commits < own.commits; };
  for (const Copy& copy : own.started) {
    if (due(copy)) std::memcpy(copy.to, copy.from, copy.size);
  }
  std::erase_if(own.started, due);
}

}  // namespace vexform::emulator
