#include "vexform/core/chain/chain.h"

#include <algorithm>

#include "vexform/core/error.h"

namespace vexform {

Chain& Chain::then(Step step) {
  steps_.push_back(std::move(step));
  return *this;
}

Chain& Chain::then(const Chain& chain) {
  steps_.append_range(auto(chain.steps_));  // A copy, since `chain` may be this one.
  return *this;
}

Chain& Chain::translate(const Vec3& by) { return then({step::Translate{by}}); }

Chain& Chain::scale(double by, const Pivot& about) { return scale(Vec3{by, by, by}, about); }

Chain& Chain::scale(const Vec3& by, const Pivot& about) { return then({step::Scale{by, about}}); }

Chain& Chain::rotate(Axis axis, Angle angle, const Pivot& about) {
  return rotate(unit_vector(axis), angle, about);
}

Chain& Chain::rotate(const Vec3& axis, Angle angle, const Pivot& about) {
  return then({step::Rotate{axis, angle, about}});
}

Chain& Chain::rotate_euler(const std::array<Axis, 3>& order, const std::array<Angle, 3>& angles,
                           const Pivot& about) {
  return then({step::Euler{order, angles, false, about}});
}

Chain& Chain::rotate_intrinsic(const std::array<Axis, 3>& order, const std::array<Angle, 3>& angles,
                               const Pivot& about) {
  return then({step::Euler{order, angles, true, about}});
}

Chain& Chain::rotate_quaternion(double w, const Vec3& xyz, const Pivot& about) {
  return then({step::Quaternion{w, xyz, about}});
}

Chain& Chain::mirror(Axis axis, const Pivot& about) { return mirror(unit_vector(axis), about); }

Chain& Chain::mirror(const Vec3& normal, const Pivot& about) { return then({step::Mirror{normal, about}}); }

Chain& Chain::shear(Axis target, Axis source, double factor, const Pivot& about) {
  return then({step::Shear{target, source, factor, about}});
}

Chain& Chain::matrix(const Matrix& rows, bool projective) {
  return then({step::ExplicitMatrix{rows, projective}});
}

Chain& Chain::matrix2d(const std::array<Vec3, 3>& rows, bool projective) {
  const auto spread = [](const Vec3& row) { return Vec4{row[0], row[1], 0, row[2]}; };
  return matrix({spread(rows[0]), spread(rows[1]), kIdentity[2], spread(rows[2])}, projective);
}

Chain& Chain::from_frame(const Basis& basis) { return then({step::Frame{basis, false}}); }

Chain& Chain::to_frame(const Basis& basis) { return then({step::Frame{basis, true}}); }

Chain& Chain::look_at(const Vec3& eye, const Vec3& target, const Vec3& up) {
  return then({step::LookAt{eye, target, up}});
}

Chain& Chain::ortho(const ViewVolume& volume, DepthRange depth) { return then({step::Ortho{volume, depth}}); }

Chain& Chain::frustum(const ViewVolume& volume, DepthRange depth) {
  return then({step::Frustum{volume, depth}});
}

Chain& Chain::perspective(Angle fovy, double aspect, double near, double far, DepthRange depth) {
  return then({step::Perspective{fovy, aspect, near, far, depth}});
}

Chain& Chain::viewport(double x, double y, double width, double height) {
  return then({step::Viewport{x, y, width, height}});
}

Chain& Chain::pinhole(double fx, double fy, double cx, double cy) {
  return camera({{{fx, 0, cx, 0}, {0, fy, cy, 0}, {0, 0, 1, 0}}});
}

Chain& Chain::camera(const std::array<Vec4, 3>& rows) { return then({step::CameraMatrix{rows}}); }

Chain& Chain::units(Unit from, Unit to) { return then({step::Units{from, to}}); }

Chain& Chain::up(Axis from, Axis to) {
  if (from == Axis::kX || to == Axis::kX) throw_error(Cause::kBadChain, "the up axis is y or z");
  return rotate(Axis::kX, degrees(90 * (static_cast<int>(to) - static_cast<int>(from))));
}

Chain& Chain::inverse(const Chain& chain) { return then({step::Inverse{chain.steps_}}); }

Chain& Chain::center(Middle middle) { return then({step::Center{middle}}); }

Chain& Chain::fit_cube(double side) { return then({step::Fit{false, side}}); }

Chain& Chain::fit_sphere(double radius) { return then({step::Fit{true, radius}}); }

Chain& Chain::ground(Axis axis) { return then({step::Ground{axis}}); }

bool Chain::measures() const { return std::ranges::any_of(steps_, &Step::measures); }

}  // namespace vexform
