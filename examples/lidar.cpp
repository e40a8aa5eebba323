// Takes the motion out of a LiDAR sweep from a moving car, and projects it into the car's camera.
// usage: example_lidar OUTPUT.png [SERVER]

#include <algorithm>
#include <iostream>
#include <numbers>

#include "vexform/client/pictures/png.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/kernels/backends.h"

using namespace vexform;

namespace {

constexpr std::size_t kBeams = 64;
constexpr std::size_t kFirings = 2000;
constexpr double kTravel = 2;  // Metres along x, during the sweep.
constexpr ImageSize kImage = {1242, 375};

struct Return {
  float x, y, z, intensity;
};

double car_at(std::size_t firing) { return kTravel * static_cast<double>(firing) / kFirings; }

// A yard with the ground 1.7 m below the sensor, and walls at x = ±30 and y = ±8.
// Each return is in the frame that the sensor had when it fired.
std::vector<Return> record_sweep() {
  std::vector<Return> sweep;
  for (std::size_t firing = 0; firing < kFirings; ++firing) {
    for (std::size_t beam = 0; beam < kBeams; ++beam) {
      const double azimuth = 2 * std::numbers::pi * (static_cast<double>(firing) + 0.5) / kFirings;
      const Vec3 ray = {std::cos(azimuth), std::sin(azimuth), 0.1 - (0.007 * static_cast<double>(beam))};
      const double range = std::min({(std::copysign(30, ray[0]) - car_at(firing)) / ray[0],
                                     8 / std::abs(ray[1]), ray[2] < 0 ? -1.7 / ray[2] : kInfinity});
      sweep.push_back({static_cast<float>(range * ray[0]), static_cast<float>(range * ray[1]),
                       static_cast<float>(range * ray[2]), 1});
    }
  }
  return sweep;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("example_lidar", [&] {
    if (argc < 2) throw_error(Cause::kBadArgument, "usage: example_lidar OUTPUT.png [SERVER]");
    const auto engine =
        argc > 2 ? std::unique_ptr<Engine>(std::make_unique<RemoteEngine>(argv[2])) : make_engine();

    const std::vector<Return> returns = record_sweep();
    const Layout layout = Layout::records(sizeof(Return), {Attribute::at(0, Role::kXyz, Scalar::kFloat32)});
    const auto sweep = engine->upload(layout, {returns.size(), returns.data()});

    Batch poses;  // A range and a pose for each firing, all in one call.
    for (std::size_t firing = 0; firing < kFirings; ++firing)
      poses.emplace_back(Chain().translate({car_at(firing), 0, 0}), Range{firing * kBeams, kBeams});
    sweep->transform_in_place(poses);

    // The sensor has x ahead and z up. The camera has z ahead and y down.
    const Chain camera = Chain::parse("matrix rows 0 -1 0  0 0 -1  1 0 0 | pinhole 720 720 620 187");
    std::vector<float> depth(kImage.pixels());
    sweep->draw({camera}, {.size = kImage, .depth = depth});
    std::cout << sweep->indices_in(camera, {.image = kImage}).size() << " of " << returns.size()
              << " returns are in the image\n";

    std::vector<std::uint16_t> millimetres(depth.size());
    std::ranges::transform(depth, millimetres.begin(),
                           [](float metres) { return std::lround(1000 * metres); });
    formats::OutputFile file(argv[1], formats::Existing::kRefuse);
    pictures::write_png(file, kImage, millimetres);
    file.commit();
    return 0;
  });
}
