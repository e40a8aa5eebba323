#pragma once

#include <cmath>
#include <map>

#include "harness.h"

// What the benchmarks of resident buffers work on. scenes.py has the same.

namespace vexform::bench {

inline constexpr ImageSize kFullHd = {1920, 1080};

inline const Transform& full_hd_camera() {
  static const Transform kCamera = Chain::parse("translate 0 0 1 | pinhole 1000 1000 959.5 539.5").compose();
  return kCamera;
}

enum class Order : std::uint8_t { kScan, kShuffled };

/// Float32 xyz that fills the camera's image, at random depths of 2 to 10.
inline std::vector<float> cloud_in_view(std::size_t count, Order order) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  const double lines = std::ceil(std::sqrt(static_cast<double>(count) * kFullHd.height / kFullHd.width));
  std::vector<float> points(3 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const double along = lines * static_cast<double>(i) / static_cast<double>(count);
    const double u = order == Order::kScan ? along - std::floor(along) : uniform(random);
    const double v = order == Order::kScan ? along / lines : uniform(random);
    const double depth = 2 + (8 * uniform(random));
    points[3 * i] = static_cast<float>((u - 0.5) * 1.92 * depth);
    points[(3 * i) + 1] = static_cast<float>((v - 0.5) * 1.08 * depth);
    points[(3 * i) + 2] = static_cast<float>(depth - 1);
  }
  return points;
}

inline const Layout& xyz() {
  static const Layout kLayout = Layout::packed(Role::kXyz, Scalar::kFloat32);
  return kLayout;
}

inline Chunk cloud(std::size_t count, Order order = Order::kShuffled) {
  static std::map<std::pair<std::size_t, Order>, std::vector<float>> made;
  std::vector<float>& points = made[{count, order}];
  if (points.empty()) points = cloud_in_view(count, order);
  return {count, points.data()};
}

/// A wavy sheet of `side` by `side` vertices that fills the camera's image.
inline std::unique_ptr<Resident> upload_sheet(Engine& engine, std::uint32_t side) {
  std::vector<float> points;
  std::vector<Triangle> triangles;
  for (std::uint32_t row = 0; row < side; ++row) {
    for (std::uint32_t column = 0, i = row * side; column < side; ++column, ++i) {
      const float u = (static_cast<float>(column) / static_cast<float>(side - 1)) - 0.5F;
      const float v = (static_cast<float>(row) / static_cast<float>(side - 1)) - 0.5F;
      const float depth = 5 + std::sin(9 * (u + v));
      points.insert(points.end(), {u * 1.92F * depth, v * 1.08F * depth, depth - 1});
      if (row > 0 && column > 0)
        triangles.insert(triangles.end(), {{i, i - 1, i - side - 1}, {i - side, i, i - side - 1}});
    }
  }
  return engine.upload(xyz(), {points.size() / 3, points.data()}, triangles);
}

/// A call that draws the buffer.
inline auto drawing(std::unique_ptr<Resident> buffer) {
  static std::vector<float> depth(kFullHd.pixels());
  return [buffer = std::move(buffer)] { buffer->draw({full_hd_camera()}, {kFullHd, depth}); };
}

inline Transform pose(std::size_t number) {
  const auto n = static_cast<double>(number);
  return Chain().rotate({1, 2, n + 1}, degrees(n)).translate({1, 2, n / 1000}).compose();
}

inline Batch poses(std::size_t count) {
  Batch batch;
  for (std::size_t i = 0; i < count; ++i) batch.emplace_back(pose(i));
  return batch;
}

/// A pose for each of `count` ranges that cover `vertices`. If `uneven`, their lengths fall as 1/rank.
inline Batch meshes(std::size_t count, std::size_t vertices, bool uneven = false) {
  const auto start = [&](std::size_t i) {
    return uneven ? static_cast<std::uint64_t>(static_cast<double>(vertices) *
                                               (std::log1p(i) / std::log1p(count)))
                  : vertices * i / count;
  };
  Batch batch;
  for (std::size_t i = 0; i < count; ++i)
    batch.emplace_back(pose(i), Range{start(i), start(i + 1) - start(i)});
  return batch;
}

}  // namespace vexform::bench
