#include "vexform/core/transform.h"

#include <glm/geometric.hpp>

#include <algorithm>
#include <cmath>

#include "vexform/core/error.h"
#include "vexform/core/extended_matrix.h"

namespace vexform {
namespace {

bool is_finite(const Vec4& row) {
  return std::ranges::all_of(row, [](double value) { return std::isfinite(value); });
}

bool is_finite(const Matrix& matrix) {
  return std::ranges::all_of(matrix, [](const Vec4& row) { return is_finite(row); });
}

bool is_finite(const Camera& camera) {
  const Volume volume = camera.volume.value_or(Volume{});
  return is_finite(camera.depth) && is_finite(volume.sides) && is_finite(Vec4{volume.near, volume.far});
}

Kind classify(const ExtendedMatrix& m) {
  if (!is_affine(m)) return Kind::kProjective;
  constexpr ExtendedFloat kTolerance = 1e-5;
  const auto gram = [&](int i, int j) { return glm::dot(ExtendedVec3(m[i]), ExtendedVec3(m[j])); };
  const ExtendedFloat square = (gram(0, 0) + gram(1, 1) + gram(2, 2)) / 3;
  for (int i = 0; i < 3; ++i) {
    for (int j = i; j < 3; ++j) {
      if (std::abs(gram(i, j) - (i == j ? square : 0)) >= kTolerance * square) return Kind::kAffine;
    }
  }
  return std::abs(square - 1) < kTolerance ? Kind::kRigid : Kind::kSimilarity;
}

// Scaled so that the largest entry is 1, which keeps any chain's normals within double's range.
template <class Column, std::size_t kColumns>
std::array<Vec4, 3> scaled_rows(const std::array<Column, kColumns>& columns, bool mirrors) {
  ExtendedFloat largest = 0;
  for (const Column& column : columns) {
    for (int r = 0; r < 3; ++r) largest = std::max(largest, std::abs(column[r]));
  }
  std::array<Vec4, 3> rows{};
  for (std::size_t c = 0; c < kColumns && largest != 0; ++c) {
    for (int r = 0; r < 3; ++r)
      rows[r][c] = static_cast<double>(columns[c][r] / (mirrors ? -largest : largest)) + 0.0;
  }
  return rows;
}

// A batch makes thousands of these, and an affine matrix's cofactors are only three cross products.
std::array<Vec4, 3> normal_rows_of(const ExtendedMatrix& m, bool mirrors) {
  if (is_affine(m)) {
    const auto across = [&](int i, int j) { return glm::cross(ExtendedVec3(m[i]), ExtendedVec3(m[j])); };
    return scaled_rows(std::array{across(1, 2), across(2, 0), across(0, 1)}, mirrors);
  }
  const ExtendedMatrix all = cofactors(m);
  return scaled_rows(std::array{all[0], all[1], all[2], all[3]}, mirrors);
}

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"rigid", "similarity", "affine", "projective"};
  return kNames[static_cast<std::size_t>(kind)];
}

Transform::Transform(const Matrix& matrix, const std::optional<Camera>& camera)
    : matrix_(matrix), camera_(camera), max_abs_row_sum_(0) {
  if (!is_finite(matrix) || (camera && !is_finite(*camera))) {
    throw_error(Cause::kBadChain, "the matrix holds NaN or infinity");
  }
  const ExtendedMatrix wide = widen(matrix);
  orientation_ = orientation(wide);
  kind_ = classify(wide);
  normal_rows_ = normal_rows_of(wide, mirrors());
  for (std::size_t r = 0; r < 3; ++r) {
    max_abs_row_sum_ =
        std::max(max_abs_row_sum_, std::abs(matrix[r][0]) + std::abs(matrix[r][1]) + std::abs(matrix[r][2]));
  }
}

bool Transform::keeps_plane() const {
  constexpr double kRounding = 1e-12;
  const auto stays = [&](std::size_t c) {
    return std::abs(matrix_[2][c]) <= kRounding * std::hypot(matrix_[0][c], matrix_[1][c]);
  };
  return stays(0) && stays(1) && stays(3);
}

}  // namespace vexform
