#pragma once

#include "vexform/kernels/engine/local_engine.h"

namespace vexform {

/// The time that a pass takes: a price for the call, and one for each byte of input.
struct LinearCost {
  double seconds = 0;
  double seconds_per_byte = 0;

  [[nodiscard]] double predict_seconds(std::uint64_t bytes) const {
    return seconds + (seconds_per_byte * static_cast<double>(bytes));
  }
};

struct CostModel {
  LinearCost cpu;
  LinearCost gpu_from_host;    ///< There and back, by way of staging.
  LinearCost gpu_from_pinned;  ///< There and back.
  LinearCost gpu_resident;
};

/// Times each engine on a small transform, and on one of `points`.
CostModel measure_costs(LocalEngine& cpu, LocalEngine& gpu, std::uint64_t points);

}  // namespace vexform
