#include "vexform/core/extended_matrix.h"

#include <glm/gtc/matrix_access.hpp>
#include <glm/gtc/matrix_inverse.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "vexform/core/error.h"

namespace vexform {
namespace {

// The determinant with every term taken as positive: the size against which it cancels.
ExtendedFloat permanent_of_magnitudes(const ExtendedMatrix& m, bool affine) {
  const auto pair = [&](int column, int i, int j) {
    return std::abs(m[column][i] * m[column + 1][j]) + std::abs(m[column][j] * m[column + 1][i]);
  };
  if (affine) {
    return (std::abs(m[0][0]) * pair(1, 1, 2)) + (std::abs(m[0][1]) * pair(1, 0, 2)) +
           (std::abs(m[0][2]) * pair(1, 0, 1));
  }
  const auto split = [&](int i, int j, int k, int l) {
    return (pair(0, i, j) * pair(2, k, l)) + (pair(0, k, l) * pair(2, i, j));
  };
  return split(0, 1, 2, 3) + split(0, 2, 1, 3) + split(0, 3, 1, 2);
}

ExtendedFloat minor_at(const ExtendedMatrix& m, int column, int row) {
  glm::mat<3, 3, ExtendedFloat> rest;
  for (int c = 0; c < 3; ++c) {
    for (int r = 0; r < 3; ++r) rest[c][r] = m[c < column ? c : c + 1][r < row ? r : r + 1];
  }
  return glm::determinant(rest);
}

}  // namespace

ExtendedVec3 widen(const Vec3& vector) { return {vector[0], vector[1], vector[2]}; }

ExtendedMatrix widen(const Matrix& matrix) {
  ExtendedMatrix wide;
  for (int c = 0; c < 4; ++c) {
    for (int r = 0; r < 4; ++r) wide[c][r] = matrix[r][c];
  }
  return wide;
}

Matrix narrow(const ExtendedMatrix& matrix) {
  Matrix rows;
  for (int c = 0; c < 4; ++c) {
    for (int r = 0; r < 4; ++r) rows[r][c] = static_cast<double>(matrix[c][r]) + 0.0;  // no -0
  }
  return rows;
}

ExtendedMatrix product(const ExtendedMatrix& left, const ExtendedMatrix& right) {
  constexpr ExtendedFloat kRounding = 8 * std::numeric_limits<ExtendedFloat>::epsilon();
  ExtendedMatrix result;
  for (int c = 0; c < 4; ++c) {
    for (int r = 0; r < 4; ++r) {
      ExtendedFloat sum = 0;
      ExtendedFloat size = 0;
      for (int k = 0; k < 4; ++k) {
        const ExtendedFloat term = left[k][r] * right[c][k];
        sum += term;
        size += std::abs(term);
      }
      result[c][r] = std::abs(sum) < kRounding * size ? 0 : sum;
    }
  }
  return result;
}

ExtendedMatrix cofactors(const ExtendedMatrix& m) {
  ExtendedMatrix result;
  for (int c = 0; c < 4; ++c) {
    for (int r = 0; r < 4; ++r) result[c][r] = ((c + r) % 2 == 0 ? 1 : -1) * minor_at(m, c, r);
  }
  return result;
}

int orientation(const ExtendedMatrix& m) {
  // A term has four factors, each off by up to half an ulp: 2 epsilon. Twice that for margin.
  constexpr ExtendedFloat kRounding = 4 * std::numeric_limits<double>::epsilon();
  const bool affine = is_affine(m);
  const ExtendedFloat determinant = affine ? minor_at(m, 3, 3) : glm::determinant(m);
  if (std::abs(determinant) <= kRounding * permanent_of_magnitudes(m, affine)) return 0;
  return determinant > 0 ? 1 : -1;
}

bool is_affine(const ExtendedMatrix& m) { return glm::row(m, 3) == glm::vec<4, ExtendedFloat>(0, 0, 0, 1); }

ExtendedMatrix invert(const ExtendedMatrix& m) {
  if (orientation(m) == 0) throw_error(Cause::kBadChain, "it is singular, so it has no inverse");
  return is_affine(m) ? glm::affineInverse(m) : glm::inverse(m);
}

}  // namespace vexform
