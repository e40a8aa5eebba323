#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace vexform {

std::string_view version();

/// The cores that this process may run on.
std::size_t get_available_cpu_count();

/// The machine's memory in bytes, or the limit of this process's container if that is less.
std::uint64_t get_available_memory();

/// The bytes of this process that are in physical memory.
std::uint64_t resident_memory();

/// The bytes that it has allocated with glibc, and not freed.
std::uint64_t heap_in_use();

/// 128 bits from the kernel's generator, in hexadecimal.
std::string random_token();

// The rest is for programs. A library leaves its host process alone.

/// Runs the body of `main`. An exception is printed after `name`, and becomes the exit status:
/// 2 for bad usage or a bad chain, and otherwise 1.
int run_program(std::string_view name, const std::function<int()>& body) noexcept;

/// Stops glibc from handing large blocks back to the system, which halves gRPC's throughput.
void keep_large_blocks();

/// Has every thread allocate from one heap. Otherwise each that has received messages keeps tens of
/// megabytes.
void limit_malloc_arenas();

/// Calls `handler` on a thread of its own for the first SIGINT, SIGTERM or SIGHUP. A second ends the
/// process. Call this before any other thread starts.
void on_stop_signal(std::function<void()> handler);

}  // namespace vexform
