#pragma once

#include <vector>

#include "vexform/core/transform.h"

// The turns and stretches in a linear map, for formats that store those.

namespace vexform::formats {

/// Three rows.
using Linear = std::array<Vec3, 3>;
using Rotation = Linear;

Linear linear_part(const Transform& transform);

/// Whether the transform is affine, and its linear part is exactly the identity.
bool is_translation(const Transform& transform);

/// `outer · diag(scales) · inner`. The last scale is negative for a mirror.
struct Decomposition {
  Rotation outer;
  Vec3 scales;
  Rotation inner;
};

Decomposition decompose(const Linear& linear);

/// The image of the unit sphere. Its axes are the columns of `rotation`, and the longest is first.
struct Ellipsoid {
  Rotation rotation;
  Vec3 lengths;
};

/// As `decompose` gives it, but quicker.
Ellipsoid ellipsoid_of(const Linear& linear);

/// What is left of a map without its stretches. It mirrors if the map does.
Linear nearest_orthogonal(const Linear& linear);

/// The rows of the 4×4 matrix that turns a quaternion, w first, by `rotation`.
std::vector<double> quaternion_map(const Rotation& rotation);

/// Of unit length, as w, x, y, z.
Vec4 quaternion_of(const Rotation& rotation);

/// The reverse, from one of any length.
Rotation rotation_of(const Vec4& quaternion);

}  // namespace vexform::formats
