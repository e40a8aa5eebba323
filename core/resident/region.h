#pragma once

#include <optional>

#include "vexform/core/resident/depth_image.h"
#include "vexform/core/transform_stats.h"

namespace vexform {

/// What culling keeps: the points that have a finite image, and meet every condition given here.
struct Region {
  /// The image lies in this box, faces included. A side may be infinite.
  std::optional<Bounds> box;

  /// The point lies in the view volume of the chain's camera, faces included.
  /// `pinhole` and `camera` see all that is in front.
  bool in_view = false;

  /// The point lands on a pixel of such an image, as the z-buffer would place it. Implies `in_view`.
  std::optional<ImageSize> image;

  /// The box if there is one, and else what the camera sees.
  static Region box_or_view(const std::optional<Bounds>& box, const std::optional<ImageSize>& image) {
    return {box, !box, image};
  }
};

}  // namespace vexform
