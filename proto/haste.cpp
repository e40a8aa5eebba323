#include "vexform/proto/haste.h"

#include <absl/synchronization/mutex.h>

#include "vexform/core/job.h"

namespace vexform::wire {

// It does not yield, which on a busy machine would cost a whole time slice.
grpc::CompletionQueue::NextStatus next_eagerly(grpc::CompletionQueue& queue, void*& tag, bool& ok) {
  for (const Stopwatch waited;;) {
    const auto status = queue.AsyncNext(&tag, &ok, gpr_inf_past(GPR_CLOCK_MONOTONIC));
    if (status != grpc::CompletionQueue::TIMEOUT || waited.seconds() >= kEagerSeconds) return status;
  }
}

void skip_lock_order_checks() { absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore); }

}  // namespace vexform::wire
