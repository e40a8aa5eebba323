#pragma once

#include "vexform/core/job.h"
#include "vexform/core/matrix_array.h"

namespace vexform {

/// How a point behind the camera is detected.
enum class BehindCameraTest : std::uint8_t {
  kNone,
  kByW,  ///< Depth equals w, unless a projective step follows the camera.
  kByDepth,
};

/// What is stored for a finite input whose result does not fit the output type.
enum class OverflowPolicy : std::uint8_t {
  kKeepInput,  ///< For calls that throw Cause::kOverflow, so that data in place is not lost.
  kSaturate,   ///< Infinity, or the limit of an integer type. For calls that cannot throw.
};

struct TransformFlags {
  BehindCameraTest behind_camera_test = BehindCameraTest::kNone;
  OverflowPolicy overflow_policy = OverflowPolicy::kKeepInput;
  bool projective = false;
  bool mirrors = false;
  bool divide = false;
  bool planar = false;          ///< The positions are Role::kXy.
  bool has_vectors = false;     ///< The layout has an attribute other than positions.
  bool integer_output = false;  ///< The positions' output is unscaled integers.
};

/// The values that the arithmetic reads, in its type T. Trivially copyable, for use as a kernel parameter.
template <class T>
struct BasicTransformParams : TransformFlags {
  using Row = std::array<T, 4>;

  std::array<Row, 4> matrix{};
  std::array<Row, 3> normal_rows{};
  Row depth{};
  std::array<OpenInterval<T>, 4> output_range{};  ///< The values that each position component can store.
};

using TransformParams = BasicTransformParams<double>;

/// Returns the parameters for transforming `layout`. The matrix is zero until `set_transform` or
/// `set_matrix`.
TransformParams make_transform_params(const Layout& layout, const Options& options,
                                      OverflowPolicy overflow_policy = OverflowPolicy::kKeepInput);

/// Returns the parameters for measuring or culling under `transform`.
TransformParams make_transform_params(const Transform& transform);

/// Replaces the members of `params` that depend on the transform.
void set_transform(TransformParams& params, const Transform& transform);

/// Sets `params.normal_rows` and `params.mirrors` from the cofactors of `params.matrix`, in float64.
VEXFORM_INLINE void compute_normal_rows(TransformParams& params) {
  const Matrix& m = params.matrix;
  double largest = 0;
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 4; ++column) {
      const auto entry = [&](std::size_t r, std::size_t c) {
        return m[r < row ? r : r + 1][c < column ? c : c + 1];
      };
      const auto minor = [&](std::size_t a, std::size_t b) {
        return (entry(1, a) * entry(2, b)) - (entry(1, b) * entry(2, a));
      };
      const double determinant =
          std::fma(entry(0, 2), minor(0, 1), std::fma(entry(0, 1), minor(2, 0), entry(0, 0) * minor(1, 2)));
      params.normal_rows[row][column] = (row + column) % 2 == 0 ? determinant : -determinant;
      largest = std::fmax(largest, std::fabs(determinant));
    }
  }
  // Scaling the largest entry to 1 keeps the rows in the range of float32, and the determinant from
  // underflowing.
  const double scale = largest > 0 ? 1 / largest : 0;
  double determinant = 0;
  for (std::size_t column = 0; column < 4; ++column)
    determinant = std::fma(m[0][column], params.normal_rows[0][column] * scale, determinant);
  params.mirrors = determinant < 0;
  for (Vec4& row : params.normal_rows) {
    for (double& entry : row) entry = (entry * (params.mirrors ? -scale : scale)) + 0.0;
  }
}

/// Replaces the matrix of `params` with `matrices[index]`.
VEXFORM_INLINE void set_matrix(TransformParams& params, const MatrixArray& matrices, std::uint64_t index) {
  const auto load_entries = [&](const auto* entries) {
    for (std::size_t i = 0; i < 16; ++i) params.matrix[i / 4][i % 4] = entries[(16 * index) + i];
  };
  matrices.type == Scalar::kFloat32 ? load_entries(static_cast<const float*>(matrices.data))
                                    : load_entries(static_cast<const double*>(matrices.data));
  const Vec4& last = params.matrix[3];
  params.projective = last[0] != 0 || last[1] != 0 || last[2] != 0 || last[3] != 1;
  params.behind_camera_test = BehindCameraTest::kNone;
  if (params.has_vectors) compute_normal_rows(params);
}

/// Returns `params` itself for double, and a copy that is rounded to nearest for float.
template <class T>
VEXFORM_INLINE decltype(auto) round_params(const TransformParams& params) {
  if constexpr (std::is_same_v<T, double>) {
    return params;
  } else {
    BasicTransformParams<T> rounded{static_cast<const TransformFlags&>(params)};
    for (std::size_t column = 0; column < 4; ++column) {
      for (std::size_t row = 0; row < 4; ++row)
        rounded.matrix[row][column] = static_cast<T>(params.matrix[row][column]);
      for (std::size_t row = 0; row < 3; ++row)
        rounded.normal_rows[row][column] = static_cast<T>(params.normal_rows[row][column]);
      rounded.depth[column] = static_cast<T>(params.depth[column]);
      rounded.output_range[column] = {-std::numeric_limits<T>::infinity(),
                                      std::numeric_limits<T>::infinity()};
    }
    return rounded;
  }
}

/// Calls `visitor` with a zero of the C++ type that `arithmetic` names.
template <class Visitor>
decltype(auto) visit_arithmetic(Arithmetic arithmetic, const Visitor& visitor) {
  return arithmetic == Arithmetic::kFloat32 ? visitor(float{}) : visitor(double{});
}

/// Rounds the bounds of computed positions to those of the stored values. Rounding is monotonic, so this
/// equals the bounds of the rounded values.
VEXFORM_INLINE void round_bounds(Bounds& bounds, const Encoding& encoding, std::size_t component_count) {
  if (bounds.min[0] > bounds.max[0]) return;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (axis >= component_count) continue;
    bounds.min[axis] = round_to_encoding(encoding, axis, bounds.min[axis]) + 0.0;
    bounds.max[axis] = round_to_encoding(encoding, axis, bounds.max[axis]) + 0.0;
  }
}

/// Completes the statistics of `record_count` records: sets the count, and rounds the bounds.
void finalize_stats(TransformStats& stats, const Layout& layout, std::uint64_t record_count);

}  // namespace vexform
