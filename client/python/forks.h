#pragma once

#include <unistd.h>

#include <memory>

#include "vexform/core/error.h"

// A forked child shares its parent's sockets and regions, and has none of gRPC's threads. A call from it
// would be mixed with the parent's, and a release would free what the parent still uses.

namespace vexform::python {

/// To be called before any use of a server. Throws in a child of a process that has used one.
inline void check_not_forked() {
  static const pid_t kFirst = getpid();
  if (getpid() != kFirst) {
    throw_error(
        Cause::kUnavailable,
        "this process was forked after vexform.connect, so it cannot call a server. Connect only in the "
        "children, or use multiprocessing's spawn or forkserver");
  }
}

/// The same pointer, whose object a forked child never destroys.
template <class T>
std::shared_ptr<T> kept_from_children(std::shared_ptr<T> owned) {
  T* const object = owned.get();
  return {object, [owner = new std::shared_ptr<T>(std::move(owned)), process = getpid()](T* /*object*/) {
            if (getpid() == process) delete owner;
          }};
}

}  // namespace vexform::python
