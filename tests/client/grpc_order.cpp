// Tells TSan of the order that the system's gRPC keeps, and which it cannot see there: an operation is
// started before it completes, and a slice is made before it is destroyed. These stand in front of gRPC's
// functions.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>
#include <tbb/global_control.h>

namespace {

// Nor can it see into oneTBB.
const tbb::global_control kOneThread(tbb::global_control::max_allowed_parallelism, 1);

template <class Function>
Function* real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

struct Owner {
  void (*destroy)(void*);
  void* data;
};

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage, readability-inconsistent-declaration-parameter-name)
bool grpc_cq_begin_op(grpc_completion_queue* queue, void* tag) {
  static auto* const kReal = real(grpc_cq_begin_op, "_Z16grpc_cq_begin_opP21grpc_completion_queuePv");
  __tsan_release(tag);
  return kReal(queue, tag);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline, void* reserved) {
  static auto* const kReal = real(grpc_completion_queue_next, "grpc_completion_queue_next");
  const grpc_event event = kReal(queue, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

grpc_slice grpc_slice_new_with_user_data(void* bytes, std::size_t size, void (*destroy)(void*), void* data) {
  static auto* const kReal = real(grpc_slice_new_with_user_data, "grpc_slice_new_with_user_data");
  auto* owner = new Owner{destroy, data};
  __tsan_release(owner);
  const auto let_go = [](void* held) {
    __tsan_acquire(held);
    const Owner found = *static_cast<Owner*>(held);
    delete static_cast<Owner*>(held);
    found.destroy(found.data);
  };
  return kReal(bytes, size, let_go, owner);
}
// NOLINTEND(misc-use-internal-linkage, readability-inconsistent-declaration-parameter-name)
