#pragma once

#include <glm/mat4x4.hpp>

#include "vexform/core/matrix_types.h"

// Composition works in extended precision and rounds to double once, so a long chain, or a turn
// about a point in map coordinates, is as exact as a single step.

namespace vexform {

using ExtendedFloat = long double;
using ExtendedVec3 = glm::vec<3, ExtendedFloat>;

/// Indexed as GLM does: `m[column][row]`.
using ExtendedMatrix = glm::mat<4, 4, ExtendedFloat>;

ExtendedVec3 widen(const Vec3& vector);
ExtendedMatrix widen(const Matrix& matrix);
Matrix narrow(const ExtendedMatrix& matrix);

/// `left · right`. An entry whose terms cancel to within their rounding error is exactly zero.
ExtendedMatrix product(const ExtendedMatrix& left, const ExtendedMatrix& right);

/// The matrix of cofactors, det(m) times the inverse transpose. A singular `m` has one too.
ExtendedMatrix cofactors(const ExtendedMatrix& m);

/// The determinant's sign, or 0 where rounding the entries to double could have changed it.
/// Scaling a row or a column, however much, does not change the answer.
int orientation(const ExtendedMatrix& m);

/// Whether the last row is exactly 0 0 0 1.
bool is_affine(const ExtendedMatrix& m);

/// Throws Cause::kBadChain if `m` is singular.
ExtendedMatrix invert(const ExtendedMatrix& m);

}  // namespace vexform
