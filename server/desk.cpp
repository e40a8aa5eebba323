#include "vexform/server/desk.h"

#include "vexform/core/job.h"
#include "vexform/proto/haste.h"

namespace vexform::server {
namespace {

// How long every serving thread may be held up before another joins them.
constexpr std::chrono::milliseconds kLongestHoldUp{10};

// So many slow calls can hold a thread each before a health check has to wait.
constexpr std::size_t kSpareThreads = 32;

}  // namespace

Desk::Desk(grpc::ServerCompletionQueue& queue, Budget& budget, std::size_t threads)
    : queue(queue), budget_(budget), most_serving_(threads) {
  while (threads_.size() < threads + kSpareThreads) threads_.emplace_back([this] { serve(); });
}

Desk::~Desk() {
  std::unique_lock lock(mutex_);
  emptied_.wait(lock, [&] { return calls_ == 0; });
  closed_ = true;
  needed_.notify_all();
  lock.unlock();
  queue.Shutdown();
}

void Desk::open_call() {
  const std::scoped_lock lock(mutex_);
  ++calls_;
}

void Desk::engage(std::size_t threads) {
  const std::scoped_lock lock(mutex_);
  engaged_ += threads;
  if (serving_ < wanted()) needed_.notify_one();
}

void Desk::close_call(std::size_t engaged_threads) {
  const std::scoped_lock lock(mutex_);
  engaged_ -= engaged_threads;
  if (--calls_ == 0) emptied_.notify_all();
}

void Desk::serve() {
  void* tag = nullptr;
  bool ok = false;
  bool eager = false;
  for (std::unique_lock lock(mutex_);; --serving_) {
    wait_to_be_needed(lock);
    ++serving_;
    needed_.notify_one();  // To join too, or to stand by.
    do {
      const bool between_calls = engaged_ == 0 && serving_ == 1 && most_serving_ > 1;
      lock.unlock();
      const Stopwatch waited;
      if (!next(tag, ok, between_calls && eager)) return;
      if (between_calls) eager = waited.seconds() < wire::kEagerSeconds;
      lock.lock();
      ++busy_;
      ++events_;
      lock.unlock();
      static_cast<Event*>(tag)->happen(ok);
      lock.lock();
      --busy_;
    } while (serving_ <= wanted() || (busy_ > 0 && busy_ + 1 == serving_));
  }
}

void Desk::wait_to_be_needed(std::unique_lock<std::mutex>& lock) {
  for (bool held_up = false; !closed_ && !held_up && serving_ >= wanted();) {
    if (std::exchange(standing_by_, true)) {
      needed_.wait(lock);
      continue;
    }
    const std::uint64_t before = events_;
    const bool was_full = busy_ == serving_;
    held_up = needed_.wait_for(lock, kLongestHoldUp) == std::cv_status::timeout && was_full &&
              busy_ == serving_ && events_ == before;
    standing_by_ = false;
  }
}

// Returns false once the queue has shut down.
bool Desk::next(void*& tag, bool& ok, bool eager) {
  auto status = eager ? wire::next_eagerly(queue, tag, ok) : grpc::CompletionQueue::TIMEOUT;
  for (budget_.patrol(); status == grpc::CompletionQueue::TIMEOUT; budget_.patrol())
    status =
        queue.AsyncNext(&tag, &ok, gpr_time_from_millis(budget_.patrol_interval().count(), GPR_TIMESPAN));
  return status == grpc::CompletionQueue::GOT_EVENT;
}

}  // namespace vexform::server
