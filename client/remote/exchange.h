#pragma once

#include <condition_variable>
#include <deque>
#include <functional>

#include "vexform/client/remote/link.h"
#include "vexform/proto/status.h"

namespace vexform::remote {

/// One streaming call, which reads while it writes. It has no thread: whichever caller is waiting
/// moves it on, so a reply lands in its place with no handover. Any threads may call it at once.
class Exchange {
 public:
  /// `on_reply` runs in order, on one waiting thread at a time. What it throws fails the call.
  Exchange(std::shared_ptr<Link> link, std::string_view method, const std::stop_token& stop,
           std::function<void(const grpc::ByteBuffer&)> on_reply);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  /// Cancels the call if it has not ended, and waits until gRPC has let go of every request.
  ~Exchange();

  /// Queues a request, without waiting.
  void send(grpc::ByteBuffer request, Written written = {});

  /// Says that a reply has answered the oldest request that writes shared memory.
  void settle_oldest();

  /// Requests queued and not yet written.
  [[nodiscard]] std::size_t unsent() const { return unsent_; }

  /// Works until `done()`, which must depend only on replies and `unsent`. Throws if the call ends first.
  void wait_until(const std::function<bool()>& done);

  /// Says that no more requests will come, without waiting.
  void end_requests();

  /// Ends the requests, and waits for a status of OK.
  void finish();

  void cancel();

  /// Once it has ended: whether the server's own code ended it.
  [[nodiscard]] bool has_verdict() const { return wire::is_from_handler(status_, state_.context); }

  [[nodiscard]] const Link& link() const { return *link_; }

 private:
  enum Operation : std::uint8_t { kRead, kWrite, kFinish, kTurn };

  void run(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);
  void handle_next_event(std::unique_lock<std::mutex>& lock);
  void on_read(std::unique_lock<std::mutex>& lock, bool ok);
  void write_next();
  void end_early();
  void check_status() const;
  void* tag(Operation operation) { return &busy_[operation]; }

  std::shared_ptr<Link> link_;
  std::function<void(const grpc::ByteBuffer&)> on_reply_;
  CallState state_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;

  std::mutex mutex_;
  std::condition_variable progressed_;
  std::deque<grpc::ByteBuffer> requests_;
  std::atomic<std::size_t> unsent_ = 1;  // Starting takes the place of a write until it completes.
  grpc::ByteBuffer incoming_;
  std::array<bool, 4> busy_ = {true, true, false, false};
  bool driven_ = false;
  bool ending_ = false;
  bool writable_ = true;
  bool finished_ = false;
  bool ended_ = false;  // And gRPC has let go of every request.
  grpc::Status status_;
  std::exception_ptr failure_;
  std::deque<Written> unsettled_;
  bool cancelled_ = false;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace vexform::remote
