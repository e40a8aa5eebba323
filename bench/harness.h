#pragma once

#include <benchmark/benchmark.h>

#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "vexform/client/bench/workload.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"

// What the benchmarks share. Each is named WORK/WHO/POINTS, and reports points a second.

namespace vexform::bench {

/// All of the data is in front of this camera.
inline const Transform& projective() {
  static const Transform kTransform =
      Chain::parse("look-at 3 4 9 0 0 0 0 1 0 | perspective 60 1.5 0.1 100").compose();
  return kTransform;
}

/// Registers a benchmark. `prepare()` is not timed, and returns what is.
template <class Prepare>
void add(std::string_view work, std::string_view who, std::size_t points, const Prepare& prepare) {
  const std::string name = std::string(work) + "/" + std::string(who) + "/" + std::to_string(points);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library keeps it
  benchmark::RegisterBenchmark(name.c_str(), [points, prepare](benchmark::State& state) {
    const auto timed = prepare();
    timed();
    for ([[maybe_unused]] auto round : state) {
      timed();
      benchmark::ClobberMemory();
    }
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(points));
  })->UseRealTime();
}

/// An environment variable that a benchmark cannot do without.
inline std::string setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw_error(Cause::kBadArgument, "{} is not set; ./run bench sets it", name);
  return value;
}

/// The body of a benchmark's `main`.
inline int run(int argc, char** argv, void (*add_all)()) {
  return run_program("benchmark", [&] {
    benchmark::Initialize(&argc, argv);
    add_all();
    return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
  });
}

}  // namespace vexform::bench
