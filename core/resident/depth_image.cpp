#include "vexform/core/resident/depth_image.h"

#include <algorithm>
#include <limits>

#include "vexform/core/error.h"

namespace vexform {

void check_image_size(const ImageSize& size) {
  const auto [shorter, longer] = std::minmax(size.width, size.height);
  if (shorter == 0 || longer > kMaxImageSide || size.pixels() > kMaxImagePixels) {
    throw_error(Cause::kBadArgument,
                "an image of {}x{} is outside the limits: sides of 1 to {}, and {} pixels", size.width,
                size.height, kMaxImageSide, kMaxImagePixels);
  }
}

void Canvas::check_capacity(std::size_t camera_count) const {
  check_image_size(size);
  const std::size_t pixel_count = camera_count * size.pixels();
  for (const std::size_t capacity : {depth.size(), index.size()}) {
    if (capacity != 0 && capacity != pixel_count) {
      throw_error(Cause::kBadArgument, "the images have {} pixels, and the canvas has room for {}",
                  pixel_count, capacity);
    }
  }
}

Canvas Canvas::of_camera(std::size_t camera) const {
  Canvas one = *this;
  if (!depth.empty()) one.depth = depth.subspan(camera * size.pixels(), size.pixels());
  if (!index.empty()) one.index = index.subspan(camera * size.pixels(), size.pixels());
  return one;
}

float default_empty_depth(const Camera& camera) {
  const bool sees_zero =
      !camera.perspective && (!camera.volume || (camera.volume->near <= 0 && camera.volume->far >= 0));
  return sees_zero ? std::numeric_limits<float>::quiet_NaN() : 0;
}

}  // namespace vexform
