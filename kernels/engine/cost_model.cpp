#include "vexform/kernels/engine/cost_model.h"

#include <algorithm>
#include <cstring>

namespace vexform {
namespace {

constexpr std::uint64_t kSmallCount = 256;
constexpr std::size_t kPointBytes = 12;

// The line through the times of `pass(points)` at two sizes. Each is the best of three, since the first
// try pays for pages, pools and loading kernels.
template <class Pass>
LinearCost fit_cost(std::uint64_t large_count, const Pass& pass) {
  const auto seconds = [&](std::uint64_t points) {
    double best = kInfinity;
    for (int round = 0; round < 3; ++round) {
      const Stopwatch stopwatch;
      pass(points);
      best = std::min(best, stopwatch.seconds());
    }
    return best;
  };
  const double small = seconds(kSmallCount);
  return {small,
          std::max(seconds(large_count) - small, 0.0) / static_cast<double>(large_count * kPointBytes)};
}

}  // namespace

CostModel measure_costs(LocalEngine& cpu, LocalEngine& gpu, std::uint64_t points) {
  const Layout layout = Layout::packed(Role::kXyz, Scalar::kFloat32);
  const std::size_t bytes = points * kPointBytes;
  const Buffer pinned = gpu.allocate(2 * bytes);
  std::memset(pinned.data(), 0, bytes);
  const auto fit_transform = [&](Engine& engine, Memory memory) {
    return fit_cost(points, [&](std::uint64_t count) {
      engine.transform({}, layout, {count, pinned.data(), pinned.data() + bytes, memory});
    });
  };
  CostModel costs = {fit_transform(cpu, Memory::kHost), fit_transform(gpu, Memory::kHost),
                     fit_transform(gpu, pinned.memory)};

  const std::shared_ptr<ComputeBackend> backend = gpu.select_backend(bytes, Memory::kHost);
  const SharedAllocation resident = backend->allocate_bytes(2 * bytes);
  backend->copy_blocking(resident.get(), pinned.data(), bytes);
  costs.gpu_resident = fit_cost(points, [&](std::uint64_t count) {
    gpu.transform({}, layout, {count, resident.get(), resident.get() + bytes, backend->memory()});
  });
  return costs;
}

}  // namespace vexform
