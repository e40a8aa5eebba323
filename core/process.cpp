#include "vexform/core/process.h"

#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

#include "vexform/core/error.h"

namespace vexform {

std::string_view version() { return VEXFORM_VERSION; }

std::size_t get_available_cpu_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : std::thread::hardware_concurrency();
}

std::uint64_t get_available_memory() {
  const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::uint64_t limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

std::uint64_t resident_memory() {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

std::uint64_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

std::string random_token() {
  std::array<std::uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof(bits)) != 0)
    throw_error(Cause::kSystem, "the kernel gave no random bytes");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

int run_program(std::string_view name, const std::function<int()>& body) noexcept {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": out of memory: the system refused an allocation that this job needs\n";
    return 1;
  } catch (const std::exception& failure) {
    std::cerr << name << ": " << failure.what() << '\n';
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error != nullptr && (error->cause() == Cause::kBadChain || error->cause() == Cause::kBadArgument)
               ? 2
               : 1;
  }
}

void keep_large_blocks() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

void limit_malloc_arenas() { mallopt(M_ARENA_MAX, 1); }

void on_stop_signal(std::function<void()> handler) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // One that the parent ignores, as nohup does SIGHUP, stays ignored.
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, handler = std::move(handler)] {
    int number = 0;
    sigwait(&signals, &number);
    handler();
    sigwait(&signals, &number);
    std::_Exit(128 + number);
  }).detach();
}

}  // namespace vexform
