#include "gil.h"

#include <semaphore.h>
#include <unistd.h>

#include <csignal>
#include <thread>

// Python runs its handlers only between instructions. So for the length of a call another handler goes before
// its own, and wakes a thread that does what a handler may not.

namespace vexform::python {
namespace {

struct Listener {
  sem_t signalled{};
  std::atomic<bool> pending = false;
  std::mutex mutex;
  std::stop_source* current = nullptr;
  struct sigaction pythons{};
  pid_t process = getpid();
};

// Its thread never ends, so it is never destroyed. A forked child has no such thread, and makes its own.
Listener* listener = nullptr;

void on_interrupt(int number) {
  listener->pythons.sa_handler(number);
  listener->pending = true;
  sem_post(&listener->signalled);
}

void start_listener() {
  listener = new Listener;
  sem_init(&listener->signalled, 0, 0);
  std::thread([own = listener] {
    for (;;) {
      sem_wait(&own->signalled);
      const std::scoped_lock lock(own->mutex);
      if (own->pending.exchange(false) && own->current != nullptr) own->current->request_stop();
    }
  }).detach();
}

// A program's own handler may want the work to go on.
bool raises_on_interrupt() {
  const auto kept = [](const char* name) {
    return nb::getattr(nb::module_::import_("_signal"), name).release();
  };
  static const nb::handle kGetSignal = kept("getsignal");
  static const nb::handle kDefault = kept("default_int_handler");
  return kGetSignal(SIGINT).is(kDefault);
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {  // Python is exiting, and ends the thread by unwinding it.
    for (;;) pause();
  }
}

Interruptible::Interruptible() {
  const pid_t process = getpid();
  if (gettid() != process || !raises_on_interrupt()) return;
  if (listener == nullptr || listener->process != process) start_listener();
  const std::scoped_lock lock(listener->mutex);
  if (listener->current != nullptr) return;
  sigaction(SIGINT, nullptr, &listener->pythons);
  struct sigaction ours = listener->pythons;
  if ((ours.sa_flags & SA_SIGINFO) != 0 || ours.sa_handler == SIG_IGN || ours.sa_handler == SIG_DFL) return;
  listening_ = true;
  listener->pending = false;
  listener->current = &stop_;
  ours.sa_handler = on_interrupt;
  sigaction(SIGINT, &ours, nullptr);
}

Interruptible::~Interruptible() {
  if (!listening_) return;
  sigaction(SIGINT, &listener->pythons, nullptr);
  const std::scoped_lock lock(listener->mutex);
  listener->current = nullptr;
}

}  // namespace vexform::python
