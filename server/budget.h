#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <string>

#include "vexform/server/rationing.h"

namespace vexform::server {

/// Keeps the calls of all connections within one amount of memory. Any threads may call it at once.
///
/// A call is let in when there is room for what it usually takes. But gRPC takes in a stream's whole window,
/// of 4 to 32 MiB, and any message that has begun, without a word to its application. So the heap is watched
/// too, and while that is over, the calls that can be hoarding it are ended.
class Budget {
 public:
  using Clock = std::chrono::steady_clock;

  /// Streams may not have the last quarter, so that brief calls never wait behind them.
  enum class Lane : std::uint8_t { kBrief, kStream };
  static constexpr std::uint64_t kBriefBytes = 2 << 20;
  static constexpr std::uint64_t kStreamBytes = 8 << 20;

  enum class Activity : std::uint8_t {
    kQueued,
    kWorking,
    kReceiving,  ///< It waits for a request, and owes no reply.
    kSending,
    kOver,  ///< It is told nothing more.
  };

  enum class Reason : std::uint8_t { kQueueFull, kQueueSlow, kStalled, kMemory };

  /// A call. It is told each thing at most once, under the budget's lock.
  class Claimant {
   public:
    Claimant() = default;
    Claimant(const Claimant&) = delete;
    Claimant& operator=(const Claimant&) = delete;

    virtual void let_in() = 0;
    virtual void dismiss(Reason reason) = 0;

    /// It was dismissed, and is still there.
    virtual void cut_off() = 0;

   protected:
    ~Claimant() = default;
  };

  struct Request {
    Lane lane = Lane::kBrief;
    std::string client;    ///< The next to be let in is the oldest of the client that holds least.
    bool patient = false;  ///< It sends little until it is let in.
    bool urgent = false;   ///< It never waits.
  };

 private:
  struct Claim : Request {
    Claimant* claimant;
    Activity activity;
    Clock::time_point since;
    Clock::time_point reviewed;
    std::uint64_t bytes = 0;
    std::uint64_t moved = 0;  // Since it was reviewed.
    bool holds_room = false;
    bool dismissed = false;
  };

 public:
  using Ticket = std::list<Claim>::iterator;

  struct Load {
    std::size_t queued;
    std::size_t admitted;
    std::uint64_t claimed_bytes;
    std::uint64_t get_heap_bytes;
  };

  /// `heap` gives the bytes that calls really take, and may be empty. `room_stall` is the stall limit of a
  /// call that holds resident memory.
  Budget(const Rationing& rationing, Seconds room_stall, std::function<std::uint64_t()> heap,
         std::function<Clock::time_point()> now = Clock::now);

  /// Returns whether the call is in at once. If not, it will be let in or dismissed.
  bool enter(Claimant& claimant, Request request, Ticket& ticket);

  /// What an admitted call does from now, after it has moved so many more bytes.
  void report(Ticket ticket, Activity activity, std::uint64_t moved = 0, bool holds_room = false);

  void leave(Ticket ticket);

  /// Applies the limits of time and memory. Call it often: it returns at once if it is not due.
  void patrol();

  /// How long a thread may take in bytes from sockets before it calls `patrol`.
  [[nodiscard]] std::chrono::milliseconds patrol_interval() const;

  /// When a dismissed call should come back.
  [[nodiscard]] std::chrono::milliseconds retry_after();

  [[nodiscard]] Load load();
  [[nodiscard]] const Rationing& rationing() const { return rationing_; }

 private:
  [[nodiscard]] bool has_room(Lane lane) const;
  std::size_t& queued(Lane lane) { return queued_[static_cast<std::size_t>(lane)]; }
  void set(Claim& claim, Activity activity);
  void charge(Claim& claim, std::uint64_t bytes);
  void admit(Claim& claim);
  void admit_from_queue();
  void dismiss(Claim& claim, Reason reason);
  void review(Claim& claim, Clock::time_point now);
  void shed(std::uint64_t excess, Clock::time_point now);

  Rationing rationing_;
  Seconds room_stall_;
  std::function<std::uint64_t()> heap_;
  std::function<Clock::time_point()> now_;
  std::atomic<Clock::time_point> next_patrol_;
  std::atomic<std::size_t> calls_ = 0;

  std::mutex mutex_;
  std::list<Claim> claims_;  // Oldest first.
  std::array<std::size_t, 2> queued_{};
  std::array<std::uint64_t, 2> claimed_{};
};

}  // namespace vexform::server
