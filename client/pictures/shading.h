#pragma once

#include "vexform/client/pictures/picture.h"
#include "vexform/core/resident/resident_buffer.h"

// From the z-buffer's images to colours.

namespace vexform::pictures {

inline constexpr Colour kBackColour = {226, 52, 74};

/// An orthographic view, in the square of a picture that starts at column `left`.
struct Exposure {
  Canvas canvas;
  Matrix to_view;     ///< Looks down -z.
  double pixel_size;  ///< In the units of the depths.
  std::size_t left;
};

/// Lights each face by its own normal, and its back in kBackColour. Returns the share that is backs.
/// `layout` is one array of positions.
double shade_faces(const Exposure& exposure, const Layout& layout, const std::byte* positions,
                   std::span<const Triangle> triangles, Picture& picture);

/// Grows points until they meet, colours them by depth, and darkens those that lie behind a neighbour.
void shade_points(const Exposure& exposure, Picture& picture);

}  // namespace vexform::pictures
