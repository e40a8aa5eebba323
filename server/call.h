#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include "vexform/server/desk.h"

namespace vexform::server {

/// A state machine on the desk's queue, so that a call that waits holds no thread. Its events are handled one
/// at a time, on any threads. It deletes itself when it expects no more.
class Call {
 public:
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() { desk_.close_call(engaged_); }

 protected:
  /// An event of this call, and what to do about it.
  class Tag final : public Event {
   public:
    Tag(Call* call, std::function<void(bool ok)> handler) : handler(std::move(handler)), call_(call) {}

    void happen(bool ok) override { call_->handle(*this, ok); }

    std::function<void(bool ok)> handler;

   private:
    Call* call_;
  };

  explicit Call(Desk& desk);

  /// What to give gRPC for an operation.
  Event* expect(Tag& tag) {
    ++expected_;
    return &tag;
  }

  /// The tag for the operation that accepts the call.
  Event* acceptance() { return expect(accepted_); }

  /// It has been accepted.
  virtual void begin() = 0;

  /// It is over, whatever the reason, though some of its events may still be to come.
  virtual void on_over() {}

  /// Asked for at that moment.
  [[nodiscard]] std::stop_token over() const { return over_.get_token(); }

  /// As Desk::engage, until the call ends.
  void engage(std::size_t threads) { desk_.engage(engaged_ = threads); }

  Desk& desk_;
  grpc::GenericServerContext context_;

 private:
  void handle(Tag& tag, bool ok);
  void on_accepted(bool ok);

  std::mutex mutex_;
  std::vector<std::pair<Tag*, bool>> happened_;  // While another event was being handled.
  bool handling_ = false;
  std::atomic<int> expected_ = 0;
  std::size_t engaged_ = 0;
  std::stop_source over_;
  Tag accepted_{this, [this](bool ok) { on_accepted(ok); }};
  Tag done_{this, [this](bool /*ok*/) {
              over_.request_stop();
              on_over();
            }};
};

}  // namespace vexform::server
