#include "vexform/server/call.h"

namespace vexform::server {

Call::Call(Desk& desk) : desk_(desk) {
  desk_.open_call();
  context_.AsyncNotifyWhenDone(expect(done_));
}

// A thread that finds the call busy leaves its event to the one that is in it, and is free again.
void Call::handle(Tag& tag, bool ok) {
  std::unique_lock lock(mutex_);
  happened_.emplace_back(&tag, ok);
  if (std::exchange(handling_, true)) return;
  while (!happened_.empty()) {
    const auto [oldest, went_well] = happened_.front();
    happened_.erase(happened_.begin());
    lock.unlock();
    oldest->handler(went_well);
    lock.lock();
    --expected_;
  }
  handling_ = false;
  if (expected_ > 0) return;
  lock.unlock();
  delete this;
}

// Once the server shuts down, a call that waits to be accepted fails, and gRPC never says that it is done.
void Call::on_accepted(bool ok) {
  if (ok) {
    begin();
  } else {
    --expected_;
  }
}

}  // namespace vexform::server
