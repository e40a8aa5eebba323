#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "vexform/core/job.h"
#include "vexform/proto/envelope.h"

namespace vexform::remote {

/// How many bytes each stream of a link keeps on their way: twice what the link holds, going by the rate at
/// which they come back and the round trip of a lone record. So it doubles with each trip until the link is
/// full, and a queue, which lengthens the pieces' trips, does not feed it. Any threads may call it at once.
class Window {
 public:
  /// Keeps both ends busy on loopback, where twice as much spills out of the caches and is a quarter slower.
  static constexpr std::size_t kLeast = 4 * wire::kPieceBytes;

  /// The server may have to hold all of it.
  static constexpr std::size_t kMost = 32 * wire::kPieceBytes;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Whether the caller is to time a round trip. Routes change, so that is done again now and then.
  bool wants_round_trip() {
    constexpr double kLifetime = 10;
    const std::scoped_lock lock(mutex_);
    if (since_asked_ && since_asked_->seconds() < kLifetime) return false;
    since_asked_.emplace();
    return true;
  }

  void set_round_trip(double seconds) { round_trip_ = seconds; }

  /// A piece came back after `seconds`, in which `delivered` bytes did.
  void observe(std::uint64_t delivered, double seconds) {
    constexpr double kDecay = 0.98;  // One slow piece says little.
    const std::scoped_lock lock(mutex_);
    if (seconds <= 0) return;
    round_trip_ = std::min<double>(round_trip_, seconds);
    const double held = static_cast<double>(delivered) / seconds * round_trip_;
    bytes_ = static_cast<std::size_t>(
        std::clamp<double>(std::max(2 * held, kDecay * static_cast<double>(bytes_)), kLeast, kMost));
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> bytes_ = kLeast;
  std::atomic<double> round_trip_ = 0;
  std::optional<Stopwatch> since_asked_;
};

}  // namespace vexform::remote
