// Work on resident buffers: embedded, and on the server at VEXFORM_SERVER.

#include "scenes.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/kernels/backends.h"

namespace vexform::bench {
namespace {

constexpr std::size_t kLarge = 20'000'000;
constexpr std::size_t kMeshPoints = 10'000'000;
constexpr std::size_t kMeasuredPoints = 3'000'000;

void add_batches(Engine& engine, std::string_view who) {
  const auto add_batch = [&](std::string_view work, Batch batch) {
    add(work, who, kMeshPoints, [=, &engine, batch = std::move(batch)] {
      return [batch, buffer = engine.upload(xyz(), cloud(kMeshPoints))] { buffer->transform(batch); };
    });
  };
  add_batch("one resident buffer", poses(1));
  add_batch("10000 meshes", meshes(10'000, kMeshPoints));
  add("100 chains measured", who, 100 * kMeasuredPoints, [&engine] {
    return [batch = poses(100), buffer = engine.upload(xyz(), cloud(kMeasuredPoints))] {
      buffer->measure(batch, Centroid::kSkip);
    };
  });
}

void add_depth(Engine& engine, std::string_view who) {
  for (const std::size_t count : {std::size_t{100'000}, kLarge})
    add("depth, shuffled", who, count, [=, &engine] { return drawing(engine.upload(xyz(), cloud(count))); });
  add("depth, huge triangles", who, 2, [&engine] { return drawing(upload_sheet(engine, 2)); });
}

void add_all() {
  tune_process_for_calls();
  static const auto kEmbedded = make_engine(Backend::kCpu);
  static RemoteEngine remote(setting("VEXFORM_SERVER"), {.backend = Backend::kCpu});
  for (const auto& [engine, who] :
       {std::pair<Engine*, const char*>(kEmbedded.get(), "vexform"), {&remote, "vexform --server"}}) {
    add_batches(*engine, who);
    add_depth(*engine, who);
  }
  add("10000 meshes", "one plain transform", kMeshPoints, [] {
    static std::vector<float> output(3 * kMeshPoints);
    return [] {
      kEmbedded->transform(affine(), xyz(), {kMeshPoints, cloud(kMeshPoints).inputs[0], output.data()});
    };
  });
  add("100 chains measured", "streamed each time", 100 * kMeasuredPoints, [] {
    return [batch = poses(100)] {
      for (const Part& part : batch)
        remote.measure(std::get<Transform>(part.motion), xyz(), cloud(kMeasuredPoints), Centroid::kSkip);
    };
  });
}

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) { return vexform::bench::run(argc, argv, vexform::bench::add_all); }
