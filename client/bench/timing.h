#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <vector>

namespace vexform::bench {

/// Calls that were timed, added over rounds.
class Timing {
 public:
  /// Has each caller make calls on a thread of its own, one after another, for `seconds` and at least once.
  void add_round(const std::vector<std::function<void()>>& callers, double seconds,
                 const std::stop_token& stop);

  [[nodiscard]] std::uint64_t calls() const { return calls_; }
  [[nodiscard]] double calls_per_second() const { return static_cast<double>(calls_) / seconds_; }

  /// The time that this share of the calls took at most, by nearest rank.
  [[nodiscard]] double percentile(double share) const;

 private:
  std::uint64_t calls_ = 0;
  double seconds_ = 0;
  std::vector<float> latencies_;  // Sorted.
};

}  // namespace vexform::bench
