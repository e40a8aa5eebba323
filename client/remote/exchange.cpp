#include "vexform/client/remote/exchange.h"

#include "vexform/core/error.h"

namespace vexform::remote {

Exchange::Exchange(std::shared_ptr<Link> link, std::string_view method, const std::stop_token& stop,
                   std::function<void(const grpc::ByteBuffer&)> on_reply)
    : link_(std::move(link)),
      on_reply_(std::move(on_reply)),
      stream_(link_->prepare_stream(method, state_)),
      stop_(stop),
      on_stop_(stop, [this] { cancel(); }) {
  // What is sent to a call that waits in a server's queue takes that server's memory. Only a server that has
  // been busy is asked for a turn, which costs a round trip.
  const std::scoped_lock lock(mutex_);
  busy_[kTurn] = link_->standing().has_been_busy;
  if (busy_[kTurn]) state_.context.AddMetadata(wire::kAwaitsTurnKey, "1");
  stream_->StartCall(tag(kWrite));
  busy_[kTurn] ? stream_->ReadInitialMetadata(tag(kTurn)) : stream_->Read(&incoming_, tag(kRead));
}

Exchange::~Exchange() {
  std::unique_lock lock(mutex_);
  on_reply_ = nullptr;
  if (!ended_) end_early();
  while (!ended_) handle_next_event(lock);
}

void Exchange::cancel() {
  const std::scoped_lock lock(mutex_);
  end_early();
}

// The requests end too, so that a server that is given time ends the call by itself.
void Exchange::end_early() {
  cancelled_ = ending_ = true;
  state_.cancel(!unsettled_.empty());
  requests_.clear();
  write_next();
}

void Exchange::send(grpc::ByteBuffer request, Written written) {
  const std::scoped_lock lock(mutex_);
  ++unsent_;
  if (cancelled_) return;
  if (!written.empty()) unsettled_.push_back(written);
  requests_.emplace_back().Swap(&request);
  write_next();
}

void Exchange::settle_oldest() {
  const std::scoped_lock lock(mutex_);
  unsettled_.pop_front();
}

void Exchange::wait_until(const std::function<bool()>& done) {
  std::unique_lock lock(mutex_);
  run(lock, done);
  if (!failure_ && done()) return;
  check_status();
  throw_error(Cause::kSystem, "server {}: it ended the call before it had answered in full",
              link_->address());
}

void Exchange::end_requests() {
  const std::scoped_lock lock(mutex_);
  ending_ = true;
  write_next();
}

void Exchange::finish() {
  end_requests();
  std::unique_lock lock(mutex_);
  run(lock, [] { return false; });
  check_status();
}

void Exchange::check_status() const {
  if (failure_) std::rethrow_exception(failure_);
  if (cancelled_) throw_error(Cause::kCancelled, "cancelled");
  if (!status_.ok()) link_->fail_with(status_, state_.context, stop_);
}

void Exchange::run(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done) {
  while (!ended_ && !done()) {
    if (driven_) {
      progressed_.wait(lock);
      continue;
    }
    driven_ = true;
    handle_next_event(lock);
    driven_ = false;
    progressed_.notify_all();
  }
}

void Exchange::handle_next_event(std::unique_lock<std::mutex>& lock) {
  bool ok = false;
  lock.unlock();
  void* finished = state_.next(ok);
  lock.lock();
  *static_cast<bool*>(finished) = false;
  if (finished == tag(kRead)) {
    on_read(lock, ok);
  } else if (finished == tag(kWrite)) {
    --unsent_;
    writable_ = writable_ && ok;  // The reason comes with the status.
    write_next();
  } else if (finished == tag(kTurn)) {
    stream_->Read(&incoming_, tag(kRead));  // gRPC allows none beside the read of the metadata.
    write_next();
  } else {
    finished_ = true;
    if (has_verdict()) unsettled_.clear();
    for (const Written written : unsettled_) link_->sharing()->withdraw(written);
  }
  if (std::ranges::contains(busy_, true)) return;
  // A read is always under way until the replies end. gRPC allows nothing beside Finish.
  ended_ = finished_;
  if (finished_) return;
  busy_[kFinish] = true;
  stream_->Finish(&status_, tag(kFinish));
}

void Exchange::on_read(std::unique_lock<std::mutex>& lock, bool ok) {
  if (!ok) {
    writable_ = false;
    return;
  }
  link_->standing().has_answered = true;
  grpc::ByteBuffer reply;
  reply.Swap(&incoming_);
  busy_[kRead] = true;
  stream_->Read(&incoming_, tag(kRead));
  if (!on_reply_ || failure_) return;
  lock.unlock();
  try {
    on_reply_(reply);
    lock.lock();
  } catch (...) {
    lock.lock();
    failure_ = std::current_exception();
    end_early();
  }
}

void Exchange::write_next() {
  if (busy_[kWrite] || busy_[kTurn] || !writable_ || (requests_.empty() && !ending_)) return;
  busy_[kWrite] = true;
  if (requests_.empty()) {
    writable_ = false;
    ++unsent_;
    stream_->WritesDone(tag(kWrite));
    return;
  }
  stream_->Write(requests_.front(), tag(kWrite));
  requests_.pop_front();
}

}  // namespace vexform::remote
