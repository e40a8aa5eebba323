#pragma once

#include "vexform/core/chain/steps.h"
#include "vexform/core/extended_matrix.h"
#include "vexform/core/transform.h"

namespace vexform {

enum class MatrixDirection : bool { kForward, kInverse };

ExtendedMatrix translation(const ExtendedVec3& by);
ExtendedMatrix scaling(const ExtendedVec3& by);

/// The matrix of one step, or its inverse, about the origin. The identity for `inverse` and the
/// measuring steps, which only composition can work out.
/// Throws Cause::kBadChain if the step is degenerate, or singular and wanted inverted.
ExtendedMatrix matrix_of(const Step& step, MatrixDirection direction = MatrixDirection::kForward);

/// What a valid ortho, frustum or perspective step sees of the space that it receives.
std::optional<Volume> volume_of(const Step& step);

}  // namespace vexform
