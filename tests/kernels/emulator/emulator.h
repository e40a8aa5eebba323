#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>

// A fake CUDA runtime with two GPUs, so that tests can run the .cu sources on the CPU. It is never part of
// the product, and it says nothing about speed. It is designed to expose errors:
//
// - A stream is a queue that runs only when the host waits. VEXFORM_EMULATOR_ORDER selects what runs then:
//   "lazy" runs only what that wait needs, and "eager" runs everything that can run, newest first.
// - Device memory faults on host access, starts as garbage, and has guard bytes after it.
// - Any call can be made to fail.

namespace vexform::emulator {

/// Enqueues a kernel, each of whose threads runs `thread`.
cudaError_t launch(unsigned block_count, unsigned thread_count, std::size_t shared_bytes, cudaStream_t stream,
                   std::function<void()> thread);

/// Makes one call fail, after `call_count` more have succeeded. A negative count makes none fail.
void fail_after(std::int64_t call_count);

/// Whether that failure has yet to occur.
bool is_failure_pending();

/// Returns the number of allocations, streams, events and pools that have not been released.
std::size_t count_live_resources();

struct CallCounts {
  std::uint64_t waits = 0;        ///< Calls that block the host until some work has run.
  std::uint64_t allocations = 0;  ///< Of device or pinned memory, stream-ordered ones included.

  bool operator==(const CallCounts&) const = default;
};

CallCounts get_call_counts();

/// Returns the GPUs whose contexts have been used since the last call. As in CUDA, a thread with no current
/// context uses, and so creates, that of GPU 0.
std::set<int> take_used_contexts();

}  // namespace vexform::emulator
