// The embedded engine beside memcpy and other libraries.

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "harness.h"
#include "peers.h"
#include "vexform/kernels/backends.h"

namespace vexform::bench {
namespace {

using enum Role;
using enum Scalar;

constexpr std::size_t kLarge = 20'000'000;

// One pair of arrays serves every benchmark, so that all of them get the same pages.
Chunk arrays(const Layout& layout, std::size_t count, bool in_place = false) {
  static std::vector<std::byte> input(kLarge * 12);
  static std::vector<std::byte> output(kLarge * 12);
  std::byte* filled = in_place ? output.data() : input.data();
  fill(layout, filled, count);
  return {count, filled, output.data()};
}

Engine& engine() {
  static const std::unique_ptr<Engine> kEngine = make_engine();
  return *kEngine;
}

void add_ours(std::string_view work, std::size_t count, const Transform& transform, const Layout& layout,
              bool in_place = false, Arithmetic arithmetic = Arithmetic::kFloat64) {
  add(work, "vexform", count, [=] {
    return [=, chunk = arrays(layout, count, in_place)] {
      engine().transform(transform, layout, chunk, {.arithmetic = arithmetic});
    };
  });
}

// A peer gets as many threads as the engine, wherever that helps it.
void add_peer(std::string_view work, std::string_view who, std::size_t count, const Transform& transform,
              Peer peer, bool threaded = true) {
  add(work, who, count, [=] {
    const Chunk chunk = arrays(Layout::packed(kXyz, kFloat32), count);
    const std::size_t parts = threaded && count > 10'000 ? tbb::this_task_arena::max_concurrency() : 1;
    const auto part = [=](std::size_t i) {
      const std::size_t first = count * i / parts;
      peer(transform.matrix(), reinterpret_cast<const float*>(chunk.inputs[0]) + (3 * first),
           reinterpret_cast<float*>(chunk.outputs[0]) + (3 * first), (count * (i + 1) / parts) - first);
    };
    return [=] { parts == 1 ? part(0) : tbb::parallel_for(std::size_t{0}, parts, part); };
  });
}

Transform long_chain() {
  Chain chain;
  for (int step = 0; step < 10'000; ++step) chain.rotate({1, 2, step + 1.0}, degrees(1), Vec3{1, 0, 0});
  return chain.compose();
}

void add_all() {
  const Layout xyz = Layout::packed(kXyz, kFloat32);
  for (const std::size_t count : {std::size_t{1000}, std::size_t{100'000}, kLarge}) {
    add_ours("xyz", count, affine(), xyz);
    add_peer("xyz", "memcpy", count, affine(), with_memcpy);
    add_peer("xyz", "GLM", count, affine(), with_glm);
    add_peer("xyz", "Eigen", count, affine(), with_eigen);
    add_peer("xyz", "OpenCV", count, affine(), with_opencv);
    add_ours("xyz, float32 arithmetic", count, affine(), xyz, false, Arithmetic::kFloat32);
    add_peer("xyz, float32 arithmetic", "OpenCV", count, affine(), with_opencv);
    add_ours("projective", count, projective(), xyz);
    add_peer("projective", "OpenCV", count, projective(), with_opencv_perspective, false);
    add_peer("projective", "OpenCV split over threads", count, projective(), with_opencv_perspective);
  }
  add_ours("in place", kLarge, Chain::parse("rotate axis 1 2 3 40 about 1 0 0").compose(), xyz, true);
  add_peer("in place", "bare loop", kLarge, affine(), with_bare_loop);
  add_ours("chain of 10000 steps", kLarge, long_chain(), xyz);
}

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) { return vexform::bench::run(argc, argv, vexform::bench::add_all); }
