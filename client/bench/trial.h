#pragma once

#include <stop_token>

#include "vexform/client/bench/limits.h"
#include "vexform/client/bench/workload.h"
#include "vexform/client/remote/remote_engine.h"

namespace vexform::bench {

/// One row of a benchmark: callers that each transform the same input to an output of their own.
struct Trial {
  const NamedLayout* layout;
  Residence residence;
  std::uint64_t points;
  std::size_t callers;
  Arithmetic arithmetic = Arithmetic::kFloat64;

  /// Throws Cause::kBadArgument if it would not fit in this machine's memory.
  void check_size() const;
};

struct Subject {
  Engine& engine;
  RemoteEngine* server;  ///< Null if the engine is embedded.
  std::string address;

  [[nodiscard]] bool offers(Residence residence) const;
};

struct Outcome {
  Trial trial;
  Backend backend;  ///< What ran.
  std::uint64_t calls;
  double points_per_second;
  std::array<double, 3> latencies;  ///< At kPercentiles.
  Stages stages;                    ///< Of one call, on average.
  std::string_view limit;           ///< Empty if none could be measured.
  double limit_points_per_second = 0;

  [[nodiscard]] double gigabytes_per_second(double rate) const {
    return rate * static_cast<double>(trial.layout->layout.input_bytes()) / 1e9;
  }
};

inline constexpr std::array kPercentiles = {50, 95, 99};

/// Times a trial for about `seconds`, and its limit for as long, in turns. Throws Cause::kMismatch if any
/// call's counts and bounds, or the last output of any turn, differ from the reference engine's.
Outcome run_trial(const Subject& subject, const Trial& trial, double seconds, const std::stop_token& stop);

}  // namespace vexform::bench
