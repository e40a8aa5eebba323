// Every feature on about VEXFORM_POINTS points: embedded, on the server at VEXFORM_SERVER, and beside a copy
// of the same bytes. wide_calls.py has the same rows.

#include <tbb/parallel_for.h>

#include "scenes.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/kernels/backends.h"

namespace vexform::bench {
namespace {

using enum Role;
using enum Scalar;

constexpr std::size_t kWidestRecord = 27;

std::size_t points() { return std::stoull(setting("VEXFORM_POINTS")); }

// One pair of arrays serves every benchmark, so that all of them get the same pages.
std::byte* side(int number) {
  static std::vector<std::byte> both(2 * points() * kWidestRecord);
  return both.data() + (number * points() * kWidestRecord);
}

Chunk records(const Layout& layout) {
  fill(layout, side(0), points());
  return {points(), side(0), side(1)};
}

void add_copy(std::string_view work, std::size_t record_bytes) {
  add(work, "memcpy", points(), [bytes = points() * record_bytes] {
    const std::size_t parts = bytes > 120'000 ? tbb::this_task_arena::max_concurrency() : 1;
    const auto part = [size = bytes / parts, from = side(0), to = side(1)](std::size_t i) {
      std::memcpy(to + (i * size), from + (i * size), size);
    };
    return [=] { parts == 1 ? part(0) : tbb::parallel_for(std::size_t{0}, parts, part); };
  });
}

// `prepare(engine)` is not timed, and returns what is.
template <class Prepare>
void add_row(std::string_view work, std::size_t record_bytes, const Prepare& prepare) {
  static const auto kEmbedded = make_engine(Backend::kCpu);
  static RemoteEngine remote(setting("VEXFORM_SERVER"), {.backend = Backend::kCpu});
  add(work, "vexform", points(), [prepare] { return prepare(*kEmbedded); });
  add(work, "vexform --server", points(), [prepare] { return prepare(remote); });
  add_copy(work, record_bytes);
}

void add_transform(std::string_view work, const Transform& transform, const Layout& layout) {
  add_row(work, (layout.input_bytes() + layout.output_bytes()) / 2, [=](Engine& engine) {
    return [=, &engine, chunk = records(layout)] { engine.transform(transform, layout, chunk); };
  });
}

void add_arrays() {
  const Encoding big{kFloat32, true};
  add_transform("xyz", affine(), xyz());
  add_transform("projective", projective(), xyz());
  add_transform("projective, half unseen", Chain::parse("pinhole 500 500 320 240").compose(), xyz());
  add_transform("xyzw, projective", projective(), Layout::packed(kXyzw, kFloat32));
  add_transform("float64", affine(), Layout::packed(kXyz, kFloat64));
  add_transform("float32 to float64", affine(), Layout::packed(kXyz, kFloat32, kFloat64));
  add_transform("big-endian", affine(),
                Layout::records(12, {{.input = AttributeStorage::adjacent(big), .output = {big}}}));
  add_transform("xyz and intensity", affine(), Layout::records(16, {Attribute::at(0, kXyz, kFloat32)}));
  add_transform("normals, in 27 bytes", affine(), positions_and_normals(27));
  add_row("a column each", 12, [](Engine& engine) {
    const AttributeStorage columns{{kFloat32}, {{{0, 0}, {1, 0}, {2, 0}}}};
    Chunk chunk = records(xyz());
    for (std::size_t c = 1; c < 3; ++c) {
      chunk.inputs[c] = chunk.inputs[0] + (4 * c * points());
      chunk.outputs[c] = chunk.outputs[0] + (4 * c * points());
    }
    return [&engine, chunk, layout = Layout({4, 4, 4}, {4, 4, 4}, {{.input = columns, .output = columns}})] {
      engine.transform(affine(), layout, chunk);
    };
  });
  add_row("fit cube 1", 12, [](Engine& engine) {
    return [&engine, chunk = records(xyz()), chain = Chain::parse("fit cube 1")] {
      engine.transform(engine.resolve(chain, xyz(), chunk), xyz(), chunk);
    };
  });
  add_row("measure", 12, [](Engine& engine) {
    return [&engine, chunk = records(xyz())] { engine.measure(affine(), xyz(), chunk); };
  });
  add_row("upload", 12,
          [](Engine& engine) { return [&engine, chunk = records(xyz())] { engine.upload(xyz(), chunk); }; });
}

void add_batch(std::string_view work, std::size_t resident, const Batch& batch) {
  add_row(work, 12, [=](Engine& engine) {
    return [batch, buffer = engine.upload(xyz(), cloud(resident))] { buffer->transform(batch); };
  });
}

void add_residents() {
  add_batch("resident transform", points(), poses(1));
  add_batch("uneven meshes", points(), meshes(points() / 1000, points(), true));
  add_batch("instances", 1000, poses(points() / 1000));
  add_row("cull to a quarter", 12, [](Engine& engine) {
    return [buffer = engine.upload(xyz(), cloud(points()))] {
      buffer->cull(full_hd_camera(), {.image = ImageSize{960, 540}});
    };
  });
  for (const Order order : {Order::kShuffled, Order::kScan}) {
    add_row(order == Order::kScan ? "depth, scan order" : "depth, shuffled", 12,
            [order](Engine& engine) { return drawing(engine.upload(xyz(), cloud(points(), order))); });
  }
  add_row("depth, triangles", 18, [](Engine& engine) {
    return drawing(upload_sheet(engine, 1 + static_cast<std::uint32_t>(std::sqrt(points() / 2))));
  });
}

void add_all() {
  tune_process_for_calls();
  add_arrays();
  add_residents();
}

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) { return vexform::bench::run(argc, argv, vexform::bench::add_all); }
