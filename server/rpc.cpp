#include "vexform/server/rpc.h"

#include <grpcpp/alarm.h>

#include "vexform/core/string_utils.h"
#include "vexform/proto/status.h"
#include "vexform/server/account.h"
#include "vexform/server/call.h"
#include "vexform/server/methods.h"

namespace vexform::server {
namespace {

using Activity = Budget::Activity;
using grpc::ByteBuffer;

std::size_t method_at(std::string_view path) {
  return std::ranges::find(methods(), path, &Method::path) - methods().begin();
}

Error error_for(Budget::Reason reason) {
  switch (reason) {
    case Budget::Reason::kQueueFull: return {Cause::kExhausted, "it is busy, and its queue is full"};
    case Budget::Reason::kQueueSlow:
      return {Cause::kExhausted, "it is busy, and had no room for the call in time"};
    case Budget::Reason::kMemory: return {Cause::kExhausted, "it is busy, and its memory budget is spent"};
    default: return {Cause::kCancelled, "the call stalled: its client neither sent nor read"};
  }
}

// One call, from the gate and the budget to its status. Requests are read and replies are made only as fast
// as the client takes them, so one that does not read is held back by flow control.
class Rpc final : public Call, private Budget::Claimant {  // NOLINT(misc-multiple-inheritance)
 public:
  Rpc(const Office& office, Desk& desk) : Call(desk), office_(office) {
    office.service.RequestCall(&context_, &stream_, &desk.queue, &desk.queue, acceptance());
  }

  ~Rpc() override {  // NOLINT(bugprone-exception-escape): the log's JSON is an object by construction
    if (!account_) return;
    conversation_.reset();
    feed_ = nullptr;
    if (ticket_) office_.budget.leave(*ticket_);
    const bool cut_short = status_.ok() && context_.IsCancelled();
    account_->close(cut_short ? wire::status_of_cancellation(context_) : status_);
  }

 private:
  static constexpr std::size_t kMostBacklog = 3;

  void begin() override {
    new Rpc(office_, desk_);
    const std::size_t number = method_at(context_.method());
    account_ = std::make_unique<Account>(context_, number, office_.metrics);
    step([&] {
      throw_if_cancelled(over());
      if (number == methods().size()) {
        status_ = {grpc::UNIMPLEMENTED, fmt::format("there is no method {}", quote(context_.method()))};
        return;
      }
      method_ = &methods()[number];
      const auto count = [this](std::uint64_t points, const Stages& seconds) {
        account_->add_work(points, seconds);
      };
      caller_ = std::make_unique<Caller>(
          Caller{office_.engines, office_.gate.identify(context_), office_.budget.rationing(), count});
      const bool brief = has<UnaryMethod>() || has<LongMethod>();
      patient_ = !brief && context_.client_metadata().contains(wire::kAwaitsTurnKey);
      if (office_.budget.enter(*this,
                               {brief ? Budget::Lane::kBrief : Budget::Lane::kStream, account_->peer(),
                                patient_, method_->urgent},
                               ticket_.emplace())) {
        start();
      }
    });
  }

  void on_over() override {
    if (ticket_) office_.budget.report(*ticket_, Activity::kOver);
  }

  // The budget calls these on any thread.
  void let_in() override { raise(turn_.emplace(), let_in_); }
  void cut_off() override { context_.TryCancel(); }
  void dismiss(Budget::Reason reason) override {
    reason_ = reason;
    raise(notice_.emplace(), dismissed_);
  }

  void raise(grpc::Alarm& alarm, Tag& tag) {
    alarm.Set(&desk_.queue, gpr_inf_past(GPR_CLOCK_MONOTONIC), expect(tag));
  }

  void start() {
    account_->end_queueing();
    admitted_ = true;
    // One thread receives while another computes and sends. With two cores, that leaves none for a local
    // client.
    engage(has<StreamMethod>() && desk_.threads() > 2 ? 2 : 1);
    if (has<StreamMethod>()) conversation_ = handler<StreamMethod>()(*caller_);
    if (!patient_) return;
    writing_ = true;
    stream_.SendInitialMetadata(expect(written_));
  }

  // A client may repeat what has no answer only if none of that was done.
  void on_dismissed() {
    const bool untouched = !writing_ && !working_ && !finishing_ && !feed_ && backlog() == 0;
    if (!status_.ok() || over().stop_requested()) return;
    account_->add_dismissal(reason_);
    status_ = wire::status_of(error_for(reason_), context_);
    if (untouched) {
      wire::invite_back(office_.budget.retry_after(), context_);
    } else {
      status_ = {grpc::CANCELLED, status_.error_message()};
      context_.TryCancel();
    }
    step([] {});
  }

  void on_read(bool ok) {
    reading_ = false;
    input_ended_ = !ok || !conversation_;
    ByteBuffer request;
    request.Swap(&incoming_);
    count_bytes(request.Length(), 0);
    step([&] {
      if (conversation_) {
        if (ok) conversation_->receive(request);
      } else if (!ok) {
        status_ = {grpc::CANCELLED, "no whole request came"};
      } else if (has<UnaryMethod>()) {
        finish(handler<UnaryMethod>()(*caller_, request));
      } else {
        incoming_.Swap(&request);
      }
    });
  }

  void on_written(bool ok) {
    writing_ = false;
    if (!ok && status_.ok()) status_ = wire::status_of_cancellation(context_);
    step([] {});
  }

  // Takes one step, and then starts whatever can start.
  template <class Action>
  void step(const Action& action) {
    report(Activity::kWorking);
    try {
      if (status_.ok() && !finishing_) action();
      if (status_.ok() && !finishing_ && admitted_) proceed();
    } catch (...) {
      status_ = wire::status_of_current_exception(context_);
    }
    if (!status_.ok() && !writing_ && !working_ && !finishing_) finish_with_error();
    if (!working_) report(writing_ || finishing_ ? Activity::kSending : Activity::kReceiving);
  }

  void proceed() {
    read();  // First, since a reply may have to wait for the GPU.
    if (writing_ || working_) return;
    if (backlog() > 0) {
      write(conversation_->reply());
      read();
    } else if (input_ended_) {
      conversation_ ? finish(conversation_->conclude()) : offload();
    }
  }

  void read() {
    if (reading_ || input_ended_ || backlog() >= kMostBacklog) return;
    reading_ = true;
    stream_.Read(&incoming_, expect(read_));
  }

  void write(const ByteBuffer& reply) {
    writing_ = true;
    count_bytes(0, reply.Length());
    stream_.Write(reply, expect(written_));
  }

  void finish(const ByteBuffer& reply) {
    finishing_ = true;
    count_bytes(0, reply.Length());
    stream_.WriteAndFinish(reply, {}, grpc::Status::OK, expect(finished_));
  }

  void finish_with_error() {
    finishing_ = true;
    conversation_.reset();  // So that what it had reserved is free by the time that the client hears.
    feed_ = nullptr;
    context_.AddTrailingMetadata(wire::kRequestIdKey, account_->request_id());
    stream_.Finish(status_, expect(finished_));
  }

  // Has a worker make the next reply.
  void offload() {
    working_ = true;
    office_.workers.post([this, tag = expect(worked_)] {
      try {
        throw_if_cancelled(over());
        const ByteBuffer request = std::exchange(incoming_, {});
        if (has<FeedMethod>() && !feed_) feed_ = handler<FeedMethod>()(*caller_, request, over());
        made_ = feed_ ? feed_() : handler<LongMethod>()(*caller_, request, over());
      } catch (...) {
        failure_ = std::current_exception();
      }
      const std::scoped_lock lock(handing_back_);
      work_alarm_.emplace().Set(&desk_.queue, gpr_inf_past(GPR_CLOCK_MONOTONIC), tag);
    });
  }

  void on_worked() {
    std::unique_lock lock(handing_back_);
    lock.unlock();
    working_ = false;
    step([&] {
      if (failure_) std::rethrow_exception(failure_);
      if (made_) {
        feed_ ? write(*std::exchange(made_, {})) : finish(*std::exchange(made_, {}));
        return;
      }
      finishing_ = true;
      feed_ = nullptr;
      stream_.Finish(grpc::Status::OK, expect(finished_));
    });
  }

  void count_bytes(std::uint64_t received, std::uint64_t sent) {
    moved_ += received + sent;
    account_->add_bytes(received, sent);
  }

  void report(Activity activity) {
    if (!admitted_ || !ticket_) return;
    const bool holds_room =
        activity != Activity::kWorking && (conversation_ ? conversation_->holds_room() : feed_ != nullptr);
    office_.budget.report(*ticket_, activity, std::exchange(moved_, 0), holds_room);
  }

  [[nodiscard]] std::size_t backlog() const { return conversation_ ? conversation_->backlog() : 0; }

  template <class Form>
  [[nodiscard]] bool has() const {
    return std::holds_alternative<Form>(method_->handler);
  }

  template <class Form>
  [[nodiscard]] Form handler() const {
    return std::get<Form>(method_->handler);
  }

  const Office& office_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  const Method* method_ = nullptr;
  std::unique_ptr<Account> account_;  // From when it is accepted.
  std::unique_ptr<Caller> caller_;
  std::optional<Budget::Ticket> ticket_;
  std::optional<grpc::Alarm> turn_;
  std::optional<grpc::Alarm> notice_;
  Budget::Reason reason_{};
  std::uint64_t moved_ = 0;

  std::unique_ptr<Conversation> conversation_;
  ByteBuffer incoming_;
  grpc::Status status_;
  bool patient_ = false;
  bool admitted_ = false;
  bool reading_ = false;
  bool writing_ = false;
  bool working_ = false;
  bool input_ended_ = false;
  bool finishing_ = false;

  // A worker has these, and `incoming_`, while the call is working.
  Feed feed_;
  std::optional<ByteBuffer> made_;
  std::exception_ptr failure_;
  std::optional<grpc::Alarm> work_alarm_;
  std::mutex handing_back_;  // The alarm can go off before the worker has finished setting it.

  Tag let_in_{this, [this](bool /*ok*/) { step([&] { start(); }); }};
  Tag dismissed_{this, [this](bool /*ok*/) { on_dismissed(); }};
  Tag read_{this, [this](bool ok) { on_read(ok); }};
  Tag written_{this, [this](bool ok) { on_written(ok); }};
  Tag worked_{this, [this](bool /*ok*/) { on_worked(); }};
  Tag finished_{this, [](bool /*ok*/) {}};
};

}  // namespace

void accept_rpcs(const Office& office, Desk& desk) { new Rpc(office, desk); }

}  // namespace vexform::server
