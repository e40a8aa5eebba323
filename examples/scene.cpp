// Builds a table and two chairs from instances of one box, and writes them as PLY, with y up.
// usage: example_scene OUTPUT.ply [SERVER]

#include <fstream>
#include <iostream>

#include "vexform/client/remote/remote_engine.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/kernels/backends.h"

using namespace vexform;

namespace {

// Stretches the unit box to `size`, and stands it with the middle of its base at `place`.
Chain block(const Vec3& size, const Vec3& place) {
  return Chain().center().scale(size).ground(Axis::kY).translate(place);
}

Batch furniture() {
  Batch parts = {block({1.4, 0.05, 0.9}, {0, 0.7, 0})};
  std::vector<Chain> chair = {block({0.44, 0.04, 0.44}, {0, 0.42, 0}),
                              block({0.04, 0.5, 0.44}, {0.2, 0.46, 0})};
  for (const double x : {-1, 1}) {
    for (const double z : {-1, 1}) {
      parts.emplace_back(block({0.07, 0.7, 0.07}, {0.6 * x, 0, 0.36 * z}));
      chair.push_back(block({0.04, 0.42, 0.04}, {0.2 * x, 0, 0.2 * z}));
    }
  }
  for (Chain& piece : chair) {
    parts.emplace_back(piece.translate({0.95, 0, 0}));
    parts.emplace_back(piece.mirror(Axis::kX));  // Its triangles are turned to face outwards again.
  }
  return parts;
}

void write_ply(const std::string& path, const Downloaded& scene) {
  std::ofstream file(path, std::ios::binary);
  file << "ply\nformat binary_little_endian 1.0\nelement vertex " << scene.info.vertices
       << "\nproperty float x\nproperty float y\nproperty float z\nelement face " << scene.info.triangles
       << "\nproperty list uchar uint vertex_indices\nend_header\n";
  file.write(reinterpret_cast<const char*>(scene.records.data()),
             static_cast<std::streamsize>(scene.records.size));
  for (const Triangle& triangle : scene.triangles)
    file.put(3).write(reinterpret_cast<const char*>(triangle.data()), sizeof(triangle));
  if (!file.flush()) throw_error(Cause::kSystem, "cannot write {}", path);
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("example_scene", [&] {
    if (argc < 2) throw_error(Cause::kBadArgument, "usage: example_scene OUTPUT.ply [SERVER]");
    const auto engine =
        argc > 2 ? std::unique_ptr<Engine>(std::make_unique<RemoteEngine>(argv[2])) : make_engine();

    const std::vector<float> corners = {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0,
                                        0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1};
    const std::vector<Triangle> faces = {{0, 2, 3}, {0, 3, 1}, {4, 5, 7}, {4, 7, 6}, {0, 1, 5}, {0, 5, 4},
                                         {2, 6, 7}, {2, 7, 3}, {0, 4, 6}, {0, 6, 2}, {1, 3, 7}, {1, 7, 5}};
    const auto box = engine->upload(Layout::packed(Role::kXyz, Scalar::kFloat32), {8, corners.data()}, faces);
    const auto [scene, report] = box->transform(furniture());

    write_ply(argv[1], Downloaded(*scene));
    std::cout << report.tally.records / 8 << " boxes, on " << name_of(report.backend) << '\n';
    return 0;
  });
}
