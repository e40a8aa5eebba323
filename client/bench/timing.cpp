#include "vexform/client/bench/timing.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <random>

#include "vexform/core/error.h"
#include "vexform/core/job.h"

namespace vexform::bench {
namespace {

struct Calls {
  std::uint64_t count = 0;
  std::vector<float> latencies;
};

// A long run of short calls keeps a fair sample of their times.
Calls keep_calling(const std::function<void()>& call, const Stopwatch& round, double seconds,
                   const std::stop_token& stop) {
  constexpr std::size_t kMostKept = 1 << 16;
  Calls calls;
  std::mt19937_64 random(1);
  double now = round.seconds();
  do {
    throw_if_cancelled(stop);
    call();
    const double began = std::exchange(now, round.seconds());
    const std::uint64_t place = ++calls.count <= kMostKept ? calls.count - 1 : random() % calls.count;
    if (place == calls.latencies.size() && place < kMostKept) calls.latencies.emplace_back();
    if (place < kMostKept) calls.latencies[place] = static_cast<float>(now - began);
  } while (now < seconds);
  return calls;
}

}  // namespace

void Timing::add_round(const std::vector<std::function<void()>>& callers, double seconds,
                       const std::stop_token& stop) {
  const Stopwatch round;
  std::vector<std::future<Calls>> threads;
  for (const auto& call : callers) {
    threads.push_back(std::async(&call == &callers.back() ? std::launch::deferred : std::launch::async,
                                 [&] { return keep_calling(call, round, seconds, stop); }));
  }
  threads.back().wait();
  for (const auto& thread : threads) thread.wait();
  seconds_ += round.seconds();
  for (auto& thread : threads) {
    const Calls calls = thread.get();
    calls_ += calls.count;
    latencies_.append_range(calls.latencies);
  }
  std::ranges::sort(latencies_);
}

double Timing::percentile(double share) const {
  return latencies_[static_cast<std::size_t>(std::ceil(share * static_cast<double>(latencies_.size()))) - 1];
}

}  // namespace vexform::bench
