#pragma once

#include <grpcpp/completion_queue.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "vexform/server/budget.h"

namespace vexform::server {

/// What a completion queue hands back.
class Event {
 public:
  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  virtual void happen(bool ok) = 0;

 protected:
  ~Event() = default;
};

/// The completion queue that every call is on, and the threads that serve it.
///
/// gRPC has one thread at a time wait on the sockets, and wakes another whenever that one has something to
/// do. For a lone client, that costs a fifth of its speed. So only as many threads serve as the calls in
/// progress can use. Others stand by, and one joins whenever all of those are held up.
///
/// These threads are the ones that take in bytes, so they also keep the budget's patrol.
class Desk {
 public:
  Desk(grpc::ServerCompletionQueue& queue, Budget& budget, std::size_t threads);
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;

  /// Waits for every call to end, which they do once the server has shut down, and shuts the queue down.
  ~Desk();

  /// Counts a call, from before it is accepted.
  void open_call();

  /// A call can keep this many threads busy from now on.
  void engage(std::size_t threads);

  void close_call(std::size_t engaged_threads);

  [[nodiscard]] std::size_t threads() const { return most_serving_; }

  grpc::ServerCompletionQueue& queue;

  /// Asked for when the server begins to stop.
  std::stop_source draining;

 private:
  void serve();
  void wait_to_be_needed(std::unique_lock<std::mutex>& lock);
  bool next(void*& tag, bool& ok, bool eager);
  [[nodiscard]] std::size_t wanted() const { return std::clamp<std::size_t>(engaged_, 1, most_serving_); }

  Budget& budget_;
  std::size_t most_serving_;
  std::mutex mutex_;
  std::condition_variable needed_;
  std::condition_variable emptied_;
  std::size_t calls_ = 0;
  std::size_t engaged_ = 0;
  std::size_t serving_ = 0;
  std::size_t busy_ = 0;
  std::uint64_t events_ = 0;
  bool standing_by_ = false;
  bool closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace vexform::server
