#include "vexform/server/budget.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "vexform/proto/envelope.h"

namespace vexform::server {
namespace {

using namespace std::chrono_literals;

// Loopback delivers some 10 MB in this time.
constexpr auto kPatrolInterval = 4ms;

// So often, a claim is set to what its call has lately needed.
constexpr auto kReviewInterval = 250ms;
constexpr std::uint64_t kIdleBytes = 64 << 10;

// How long a client may leave a reply unread while other calls wait for its room.
constexpr auto kStallWhileOthersWait = 2s;

// A small request has arrived by then.
constexpr auto kBriefReceipt = 20ms;

// A dismissed call ends when its status has been sent, which a client can hold up.
constexpr auto kTimeToLeave = 1s;

std::uint64_t usual_bytes(Budget::Lane lane) {
  return lane == Budget::Lane::kBrief ? Budget::kBriefBytes : Budget::kStreamBytes;
}

}  // namespace

Budget::Budget(const Rationing& rationing, Seconds room_stall, std::function<std::uint64_t()> heap,
               std::function<Clock::time_point()> now)
    : rationing_(rationing),
      room_stall_(std::min(room_stall, rationing.stall)),
      heap_(std::move(heap)),
      now_(std::move(now)) {}

bool Budget::enter(Claimant& claimant, Request request, Ticket& ticket) {
  const std::scoped_lock lock(mutex_);
  ticket = claims_.insert(claims_.end(), {std::move(request), &claimant, Activity::kOver});
  ++calls_;
  if (ticket->urgent || (queued(ticket->lane) == 0 && has_room(ticket->lane))) {
    admit(*ticket);
    return true;
  }
  set(*ticket, Activity::kQueued);
  if (queued(Lane::kBrief) + queued(Lane::kStream) <= rationing_.queue_calls) return false;
  // The place is taken from the client that has the most of them.
  std::unordered_map<std::string_view, std::size_t> places;
  Claim* last_of_most = nullptr;
  std::size_t most = 0;
  for (Claim& claim : claims_) {
    if (claim.activity != Activity::kQueued || ++places[claim.client] < most) continue;
    most = places[claim.client];
    last_of_most = &claim;
  }
  dismiss(*last_of_most, Reason::kQueueFull);
  return false;
}

void Budget::report(Ticket ticket, Activity activity, std::uint64_t moved, bool holds_room) {
  const std::scoped_lock lock(mutex_);
  if (ticket->activity == Activity::kOver || (ticket->dismissed && activity != Activity::kOver)) return;
  set(*ticket, activity);
  ticket->moved += moved;
  ticket->holds_room = holds_room;
}

void Budget::leave(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  set(*ticket, Activity::kOver);
  charge(*ticket, 0);
  claims_.erase(ticket);
  --calls_;
  admit_from_queue();
}

void Budget::patrol() {
  const Clock::time_point now = now_();
  Clock::time_point due = next_patrol_;
  if (calls_ == 0 || now < due || !next_patrol_.compare_exchange_strong(due, now + kPatrolInterval)) return;
  // The reply to one large message comes into being all at once.
  const std::uint64_t heap = heap_ ? heap_() + wire::kMaxMessageBytes : 0;
  const std::scoped_lock lock(mutex_);
  for (Claim& claim : claims_) review(claim, now);
  if (heap > rationing_.bytes) shed(heap - rationing_.bytes, now);
  admit_from_queue();
}

std::chrono::milliseconds Budget::patrol_interval() const {
  return calls_ > 0 ? kPatrolInterval : 10 * kPatrolInterval;
}

std::chrono::milliseconds Budget::retry_after() {
  const std::scoped_lock lock(mutex_);
  return 100ms + (2ms * std::min<int>(static_cast<int>(claims_.size()), 1000));
}

Budget::Load Budget::load() {
  const std::uint64_t heap = heap_ ? heap_() : 0;
  const std::scoped_lock lock(mutex_);
  const auto admitted = std::ranges::count_if(claims_, [](const Claim& claim) { return claim.bytes > 0; });
  return {queued_[0] + queued_[1], static_cast<std::size_t>(admitted), claimed_[0] + claimed_[1], heap};
}

// A stream that was charged little can grow again, so streams may hold more than their share. Each lane has
// its share whatever the other holds, and brief calls have more only while no stream wants it.
bool Budget::has_room(Lane lane) const {
  const auto [brief, streams] = claimed_;
  const std::uint64_t share = rationing_.bytes / 4 * 3;
  if (lane == Lane::kStream)
    return streams + kStreamBytes <= share && brief + streams + kStreamBytes <= rationing_.bytes;
  const bool a_stream_waits = queued_[static_cast<std::size_t>(Lane::kStream)] > 0;
  return brief + kBriefBytes + (a_stream_waits ? share : std::min(streams, share)) <= rationing_.bytes;
}

void Budget::set(Claim& claim, Activity activity) {
  if (claim.activity == Activity::kQueued) --queued(claim.lane);
  if (activity == Activity::kQueued) ++queued(claim.lane);
  claim.activity = activity;
  claim.since = now_();
}

void Budget::charge(Claim& claim, std::uint64_t bytes) {
  claimed_[static_cast<std::size_t>(claim.lane)] += bytes - std::exchange(claim.bytes, bytes);
}

void Budget::admit(Claim& claim) {
  set(claim, Activity::kWorking);
  charge(claim, usual_bytes(claim.lane));
  claim.reviewed = claim.since;
}

void Budget::admit_from_queue() {
  for (const Lane lane : {Lane::kStream, Lane::kBrief}) {
    while (queued(lane) > 0 && has_room(lane)) {
      std::unordered_map<std::string_view, std::uint64_t> held;
      for (const Claim& claim : claims_) held[claim.client] += claim.bytes;
      Claim& next = *std::ranges::min_element(claims_, {}, [&](const Claim& claim) {
        return std::pair(claim.activity != Activity::kQueued || claim.lane != lane, held[claim.client]);
      });
      admit(next);
      next.claimant->let_in();
    }
  }
}

void Budget::dismiss(Claim& claim, Reason reason) {
  set(claim, Activity::kWorking);
  claim.dismissed = true;
  claim.claimant->dismiss(reason);
}

void Budget::review(Claim& claim, Clock::time_point now) {
  const Seconds waited = now - claim.since;
  if (claim.activity == Activity::kOver) return;
  if (claim.dismissed) {
    if (waited < kTimeToLeave) return;
    set(claim, Activity::kOver);
    claim.claimant->cut_off();
    return;
  }
  if (claim.activity == Activity::kQueued) {
    if (waited > rationing_.queue_wait) dismiss(claim, Reason::kQueueSlow);
    return;
  }
  Seconds patience = claim.holds_room ? room_stall_ : rationing_.stall;
  if (claim.activity == Activity::kSending && queued(claim.lane) > 0)
    patience = std::min<Seconds>(patience, kStallWhileOthersWait);
  if (claim.activity != Activity::kWorking && waited > patience) dismiss(claim, Reason::kStalled);

  // Otherwise two dozen streams that each bring a small frame now and then would fill the server.
  if (now - claim.reviewed < kReviewInterval) return;
  const bool held_up = claim.activity != Activity::kReceiving && waited >= kReviewInterval;
  const std::uint64_t usual = usual_bytes(claim.lane);
  charge(claim, held_up ? usual : std::clamp(4 * claim.moved, kIdleBytes, usual));
  claim.moved = 0;
  claim.reviewed = now;
}

// What a call frees shows only at a later patrol, so this ends too few rather than too many.
void Budget::shed(std::uint64_t excess, Clock::time_point now) {
  std::vector<std::tuple<int, Clock::duration, Claim*>> suspects;
  for (Claim& claim : claims_) {
    const Clock::duration waited = now - claim.since;
    // First those that do not read. Of the others the newest go, so that the oldest get done.
    if (claim.activity == Activity::kSending && waited >= kReviewInterval) {
      suspects.emplace_back(0, -waited, &claim);
    } else if (claim.activity == Activity::kQueued && !claim.patient) {
      suspects.emplace_back(1, waited, &claim);
    } else if (claim.activity == Activity::kReceiving && waited >= kBriefReceipt) {
      suspects.emplace_back(2, waited, &claim);
    } else if (claim.activity == Activity::kSending && waited >= kBriefReceipt) {
      suspects.emplace_back(3, -waited, &claim);
    }
  }
  std::ranges::sort(suspects);
  suspects.resize(std::min(suspects.size(), (excess / kStreamBytes) + 1));
  for (const auto& [rank, order, claim] : suspects) dismiss(*claim, Reason::kMemory);
}

}  // namespace vexform::server
