#pragma once

#include <string>
#include <vector>

#include "vexform/client/pictures/png.h"

namespace vexform::pictures {

/// From the top left corner, in pixels.
struct Spot {
  double x = 0;
  double y = 0;
};

/// A colour image to draw on. What falls outside it is dropped.
class Picture {
 public:
  Picture(const ImageSize& size, const Colour& background)
      : size_(size), pixels_(size.pixels(), background) {}

  [[nodiscard]] const ImageSize& size() const { return size_; }
  [[nodiscard]] std::span<const Colour> pixels() const { return pixels_; }
  Colour& at(std::size_t x, std::size_t y) { return pixels_[(y * size_.width) + x]; }

  void fill(Spot from, Spot to, const Colour& colour);
  void line(Spot from, Spot to, double width, const Colour& colour);

  /// ASCII, in letters that are 7 times `scale` high.
  void write(Spot corner, double scale, std::string text, const Colour& colour);

  /// Half as wide and high, with each pixel the mean of four.
  [[nodiscard]] Picture halved() const;

 private:
  ImageSize size_;
  std::vector<Colour> pixels_;
};

}  // namespace vexform::pictures
