#include "vexform/client/pictures/picture.h"

#include <stb_easy_font.h>

#include <algorithm>
#include <cmath>

namespace vexform::pictures {

void Picture::fill(Spot from, Spot to, const Colour& colour) {
  const auto pixel = [](double value, double side) {
    return static_cast<std::size_t>(std::clamp(std::round(value), 0.0, side));
  };
  for (std::size_t y = pixel(from.y, size_.height); y < pixel(to.y, size_.height); ++y) {
    for (std::size_t x = pixel(from.x, size_.width); x < pixel(to.x, size_.width); ++x) at(x, y) = colour;
  }
}

void Picture::line(Spot from, Spot to, double width, const Colour& colour) {
  const int steps = static_cast<int>(std::hypot(to.x - from.x, to.y - from.y)) + 1;
  for (int step = 0; step <= steps; ++step) {
    const double x = std::lerp(from.x, to.x, static_cast<double>(step) / steps);
    const double y = std::lerp(from.y, to.y, static_cast<double>(step) / steps);
    fill({x - (width / 2), y - (width / 2)}, {x + (width / 2), y + (width / 2)}, colour);
  }
}

void Picture::write(Spot corner, double scale, std::string text, const Colour& colour) {
  struct Vertex {
    float x, y, z;
    std::uint32_t colour;
  };
  constexpr std::size_t kMostQuadsInALetter = 32;
  std::vector<std::array<Vertex, 4>> quads(text.size() * kMostQuadsInALetter);
  quads.resize(stb_easy_font_print(0, 0, text.data(), nullptr, quads.data(),
                                   static_cast<int>(std::span(quads).size_bytes())));
  const auto place = [&](const Vertex& v) {
    return Spot{corner.x + (v.x * scale), corner.y + (v.y * scale)};
  };
  for (const auto& quad : quads) fill(place(quad[0]), place(quad[2]), colour);
}

Picture Picture::halved() const {
  Picture half({size_.width / 2, size_.height / 2}, {});
  for (std::size_t y = 0; y < half.size_.height; ++y) {
    for (std::size_t x = 0; x < half.size_.width; ++x) {
      const Colour* top = &pixels_[2 * ((y * size_.width) + x)];
      const Colour* bottom = top + size_.width;
      for (std::size_t c = 0; c < 3; ++c)
        half.at(x, y)[c] = (top[0][c] + top[1][c] + bottom[0][c] + bottom[1][c] + 2) / 4;
    }
  }
  return half;
}

}  // namespace vexform::pictures
