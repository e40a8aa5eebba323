#include "vexform/client/remote/tries.h"

#include <condition_variable>
#include <random>

namespace vexform::remote {
namespace {

using namespace std::chrono_literals;

// A server that failed is tried last for so long, since finding out again can take seconds.
constexpr auto kDisgrace = 10s;

// From half to one and a half times `delay`, so that clients that failed together come back apart.
void pause(std::chrono::duration<double> delay, const std::stop_token& stop) {
  std::random_device random;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, delay * std::uniform_real_distribution(0.5, 1.5)(random),
                                         [] { return false; });
}

}  // namespace

Connection& Tries::choose() {
  chosen_ = nullptr;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    Connection* candidate = candidates_[(turn_ + i) % candidates_.size()];
    if (std::ranges::contains(tried_, candidate)) continue;
    if (chosen_ == nullptr) chosen_ = candidate;
    if (std::chrono::steady_clock::now() >= candidate->standing().disgraced_until.load())
      return *(chosen_ = candidate);
  }
  return *chosen_;
}

void Tries::recover_from(const Interruption& interruption, const std::stop_token& stop) {
  throw_if_cancelled(stop);
  if (!since_progress_) since_progress_.emplace();
  // A busy server can only cancel a call whose reply is on its way.
  const bool busy = interruption.invitation || interruption.cause() == Cause::kCancelled;
  if (!since_answer_ || busy) since_answer_.emplace();
  if (busy) {
    invitation_ = interruption.invitation.value_or(0ms);
  } else {
    chosen_->standing().disgraced_until = std::chrono::steady_clock::now() + kDisgrace;
  }
  complaints_ += fmt::format("{}{}", tried_.empty() ? "" : "; ", interruption.what());
  tried_.push_back(chosen_);
  if (tried_.size() < candidates_.size()) return;
  if (!may_go_on()) throw Error(invitation_ ? Cause::kExhausted : Cause::kUnavailable, complaints_);
  const auto back_off = 25ms * (1 << std::min(rounds_++, 5));
  pause(std::max(back_off, invitation_.value_or(0ms)), stop);
  throw_if_cancelled(stop);
  begin_round();
}

void Tries::resume_after(const Interruption& interruption, std::uint64_t done, std::uint64_t in_doubt,
                         const std::stop_token& stop) {
  if (in_doubt > 0) throw Unfinished({Cause::kUnavailable, interruption.what()}, done, in_doubt);
  // One record may be no more than the timing of a new link.
  if (done > std::exchange(done_, done) + 1) {
    begin_round();
    rounds_ = 0;
    since_progress_ = since_answer_ = std::nullopt;
  }
  try {
    recover_from(interruption, stop);
  } catch (const Error& error) {
    if (error.cause() == Cause::kCancelled) throw;
    throw Unfinished(error, done, 0);
  }
}

// An address that has never answered is more likely wrong than restarting.
bool Tries::may_go_on() const {
  const RemoteOptions& options = chosen_->options();
  if (!since_progress_ || !since_answer_) return true;
  if (invitation_) return since_progress_->seconds() < options.busy_patience.count();
  return since_answer_->seconds() < options.patience.count() &&
         std::ranges::any_of(
             candidates_, [](Connection* one) { return one->standing().has_answered.load(); });
}

void Tries::begin_round() {
  tried_.clear();
  complaints_.clear();
  invitation_.reset();
}

}  // namespace vexform::remote
