#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include "vexform/core/resident/batch.h"

namespace vexform::cpu {

/// Calls `body(Range)` on oneTBB's threads for parts of 0 to `count`, which start on multiples of `step`.
template <class Body>
void parallel_for_ranges(std::uint64_t count, std::uint64_t step, const Body& body) {
  using Steps = tbb::blocked_range<std::uint64_t>;
  if (count <= step) return count > 0 ? body(Range{0, count}) : void();
  tbb::parallel_for(Steps(0, (count + step - 1) / step), [&](const Steps& steps) {
    const std::uint64_t first = steps.begin() * step;
    body(Range{first, std::min(steps.end() * step, count) - first});
  });
}

}  // namespace vexform::cpu
