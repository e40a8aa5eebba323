#include "vexform/client/formats/decomposition.h"

#include <Eigen/Geometry>
#include <Eigen/SVD>

#include <algorithm>

#include "vexform/core/error.h"

namespace vexform::formats {
namespace {

Eigen::Matrix3d to_eigen(const Linear& rows) {
  Eigen::Matrix3d matrix;
  for (int entry = 0; entry < 9; ++entry) matrix(entry / 3, entry % 3) = rows[entry / 3][entry % 3];
  return matrix;
}

Linear rows_of(const Eigen::Matrix3d& matrix) {
  Linear rows;
  for (int entry = 0; entry < 9; ++entry) rows[entry / 3][entry % 3] = matrix(entry / 3, entry % 3);
  return rows;
}

}  // namespace

Linear linear_part(const Transform& transform) {
  Linear rows;
  for (std::size_t r = 0; r < 3; ++r) std::copy_n(transform.matrix()[r].begin(), 3, rows[r].begin());
  return rows;
}

bool is_translation(const Transform& transform) {
  return !transform.projective() && linear_part(transform) == linear_part({});
}

Decomposition decompose(const Linear& linear) {
  const Eigen::JacobiSVD<Eigen::Matrix3d, Eigen::NoQRPreconditioner> svd(
      to_eigen(linear), Eigen::ComputeFullU | Eigen::ComputeFullV);
  if (svd.info() != Eigen::Success)
    throw_error(Cause::kBadData, "a matrix that is not finite cannot be decomposed");
  std::array<Eigen::Matrix3d, 2> sides = {svd.matrixU(), svd.matrixV()};
  Vec3 scales = {svd.singularValues()[0], svd.singularValues()[1], svd.singularValues()[2]};
  for (Eigen::Matrix3d& side : sides) {
    if (side.determinant() > 0) continue;
    side.col(2) *= -1;
    scales[2] *= -1;
  }
  return {rows_of(sides[0]), scales, rows_of(sides[1].transpose())};
}

// Jacobi's one-sided method, which Eigen lacks: pairs of columns are turned until all are at right angles.
Ellipsoid ellipsoid_of(const Linear& linear) {
  constexpr int kMostTurns = 60;
  const Eigen::Matrix3d given = to_eigen(linear);
  const double largest = std::max(given.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  const Eigen::Matrix3d scaled = given / largest;
  std::array<Eigen::Vector3d, 3> axes = {scaled.col(0), scaled.col(1), scaled.col(2)};
  for (int turn = 0, settled = 0; settled < 3 && turn < kMostTurns; ++turn, ++settled) {
    Eigen::Vector3d& a = axes[turn % 3];
    Eigen::Vector3d& b = axes[(turn + 1) % 3];
    const double across = 2 * a.dot(b);
    if (across * across <= 1e-29 * a.squaredNorm() * b.squaredNorm()) continue;
    const double gap = b.squaredNorm() - a.squaredNorm();
    const double along = gap + std::copysign(std::sqrt((gap * gap) + (across * across)), gap);
    const Eigen::Vector2d way = Eigen::Vector2d(along, across).normalized();
    b = (way.y() * std::exchange(a, (way.x() * a) - (way.y() * b))) + (way.x() * b);
    settled = 0;
  }
  std::ranges::sort(axes, std::greater(), [](const Eigen::Vector3d& axis) { return axis.squaredNorm(); });
  if (axes[1].squaredNorm() < 1e-60) {  // Nearly a line, for which the products above underflow.
    const auto [outer, scales, inner] = decompose(linear);
    return {outer, {scales[0], scales[1], std::abs(scales[2])}};
  }
  Eigen::Matrix3d rotation;
  rotation << axes[0].normalized(), axes[1].normalized(), axes[0].cross(axes[1]).normalized();
  return {rows_of(rotation), {largest * axes[0].norm(), largest * axes[1].norm(), largest * axes[2].norm()}};
}

Linear nearest_orthogonal(const Linear& linear) {
  const auto [outer, scales, inner] = decompose(linear);
  return rows_of(to_eigen(outer) * Eigen::Vector3d(1, 1, std::copysign(1, scales[2])).asDiagonal() *
                 to_eigen(inner));
}

std::vector<double> quaternion_map(const Rotation& rotation) {
  const auto [w, x, y, z] = quaternion_of(rotation);
  return {w, -x, -y, -z, x, w, -z, y, y, z, w, -x, z, -y, x, w};
}

Rotation rotation_of(const Vec4& quaternion) {
  const auto [w, x, y, z] = quaternion;
  return rows_of(Eigen::Quaterniond(w, x, y, z).normalized().toRotationMatrix());
}

Vec4 quaternion_of(const Rotation& rotation) {
  const Eigen::Quaterniond q = Eigen::Quaterniond(to_eigen(rotation)).normalized();
  return {q.w(), q.x(), q.y(), q.z()};
}

}  // namespace vexform::formats
