#pragma once

#include "bindings.h"

namespace vexform::python {

/// Releases the GIL while it lives. Unlike nanobind's, it does not abort when a daemon thread outlasts
/// Python.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// While it lives, Ctrl-C asks for a stop, as well as telling Python. That is only so on the main thread, and
/// while Python's own handler is in place. It is made with the GIL held.
class Interruptible {
 public:
  Interruptible();
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  [[nodiscard]] std::stop_token get_token() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  bool listening_ = false;
};

/// Calls `work(ExecutionContext)` without the GIL. Ctrl-C stops the token of that context.
template <class Work>
auto run_without_gil(const Work& work) {
  const Interruptible interruptible;
  const WithoutGil released;
  return work(ExecutionContext{.stop_token = interruptible.get_token()});
}

}  // namespace vexform::python
