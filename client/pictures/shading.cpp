#include "vexform/client/pictures/shading.h"

#include <glm/glm.hpp>
#include <glm/gtc/type_ptr.hpp>

#include <algorithm>

#include "vexform/client/formats/polygons.h"

namespace vexform::pictures {
namespace {

constexpr Colour kFrontColour = {176, 198, 226};
constexpr Colour kNearColour = {255, 200, 96};
constexpr Colour kFarColour = {70, 130, 214};
constexpr float kNothing = std::numeric_limits<float>::infinity();

Colour lit(const Colour& from, const Colour& to, double share, double light) {
  Colour colour;
  for (std::size_t c = 0; c < 3; ++c)
    colour[c] = static_cast<std::uint8_t>(std::lerp(from[c], to[c], share) * light);
  return colour;
}

// Each point becomes a disc, about wide enough for them to fill a third of the picture.
std::vector<float> grown(const Canvas& canvas, int radius) {
  const int side = static_cast<int>(canvas.size.width);
  std::vector<float> depths(canvas.depth.size(), kNothing);
  for (int pixel = 0; pixel < side * side; ++pixel) {
    if (canvas.index[pixel] < 0) continue;
    const int x = pixel % side;
    const int y = pixel / side;
    for (int v = std::max(y - radius, 0); v <= std::min(y + radius, side - 1); ++v) {
      for (int u = std::max(x - radius, 0); u <= std::min(x + radius, side - 1); ++u) {
        if (((u - x) * (u - x)) + ((v - y) * (v - y)) <= radius * (radius + 1))
          depths[(v * side) + u] = std::min(depths[(v * side) + u], canvas.depth[pixel]);
      }
    }
  }
  return depths;
}

}  // namespace

double shade_faces(const Exposure& exposure, const Layout& layout, const std::byte* positions,
                   std::span<const Triangle> triangles, Picture& picture) {
  const glm::dvec3 key_light = glm::normalize(glm::dvec3(-0.45, 0.65, 0.6));
  const glm::dmat3 to_view(glm::transpose(glm::make_mat4(exposure.to_view[0].data())));
  const Canvas& canvas = exposure.canvas;
  std::array<std::size_t, 2> shown{};
  std::int32_t last = -1;
  bool back = false;
  Colour colour{};
  for (std::size_t pixel = 0; pixel < canvas.index.size(); ++pixel) {
    if (canvas.index[pixel] < 0) continue;
    if (std::exchange(last, canvas.index[pixel]) != canvas.index[pixel]) {
      const auto corner = [&](std::size_t i) {
        return glm::make_vec3(formats::point_at(layout, positions, triangles[last][i]).data());
      };
      const glm::dvec3 first = corner(0);
      const glm::dvec3 normal = glm::cross(to_view * (corner(1) - first), to_view * (corner(2) - first));
      back = normal.z < 0;
      const glm::dvec3 facing = glm::length(normal) > 0 ? glm::normalize(back ? -normal : normal) : key_light;
      colour = lit(kFrontColour, kBackColour, back ? 1 : 0,
                   0.25 + (0.2 * facing.z) + (0.55 * std::max(glm::dot(facing, key_light), 0.0)));
    }
    ++shown[back ? 1 : 0];
    picture.at(exposure.left + (pixel % canvas.size.width), pixel / canvas.size.width) = colour;
  }
  return static_cast<double>(shown[1]) / static_cast<double>(std::max<std::size_t>(shown[0] + shown[1], 1));
}

void shade_points(const Exposure& exposure, Picture& picture) {
  const Canvas& canvas = exposure.canvas;
  const int side = static_cast<int>(canvas.size.width);
  const auto drawn = std::ranges::count_if(canvas.index, [](std::int32_t index) { return index >= 0; });
  const int radius = std::clamp(static_cast<int>(0.45 * side / std::sqrt(drawn + 1)), 1, 8);
  const std::vector<float> depths = grown(canvas, radius);
  float nearest = kNothing;
  float farthest = -kNothing;
  for (const float depth : depths) {
    nearest = std::min(nearest, depth);
    if (depth != kNothing) farthest = std::max(farthest, depth);
  }
  const int reach = radius + 2;
  for (int pixel = 0; pixel < side * side; ++pixel) {
    if (depths[pixel] == kNothing) continue;
    double behind = 0;
    for (const auto& [right, down] : {std::pair(reach, 0), {-reach, 0}, {0, reach}, {0, -reach}}) {
      const int x = std::clamp((pixel % side) + right, 0, side - 1);
      const int y = std::clamp((pixel / side) + down, 0, side - 1);
      behind += std::max(depths[pixel] - depths[(y * side) + x], 0.0F) / (exposure.pixel_size * reach);
    }
    picture.at(exposure.left + (pixel % side), pixel / side) = lit(
        kNearColour, kFarColour, farthest > nearest ? (depths[pixel] - nearest) / (farthest - nearest) : 0,
        0.4 + (0.6 * std::exp(-0.2 * behind)));
  }
}

}  // namespace vexform::pictures
