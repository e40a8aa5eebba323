#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "vexform/core/matrix_types.h"

namespace vexform {

/// The narrowest family that holds a matrix. A mirror is rigid: it keeps distances.
enum class Kind : std::uint8_t { kRigid, kSimilarity, kAffine, kProjective };

std::string_view name_of(Kind kind);

/// What the output's x and y mean after a camera step.
enum class Pixels : std::uint8_t {
  kNone,      ///< Clip space, from -1 to 1.
  kViewport,  ///< OpenGL: the origin is the bottom left corner of the image.
  kOpenCv,    ///< The origin is the centre of the top left pixel.
};

/// What an ortho, frustum or perspective step can see.
struct Volume {
  Matrix sides{};   ///< Each row, dotted with an input point, is 0 or more on the inner side of a face.
  double near = 0;  ///< The least depth.
  double far = 0;

  bool operator==(const Volume&) const = default;
};

/// What a matrix alone cannot say about the camera step in its chain.
struct Camera {
  Vec4 depth{};              ///< Dotted with an input point, gives its distance along the view axis.
  bool perspective = false;  ///< If set, a point at depth <= 0 is behind the camera and has no image.
  Pixels pixels = Pixels::kNone;
  bool warped = false;  ///< A projective step came before the camera, so `depth` gives only a sign.
  std::optional<Volume> volume;

  bool operator==(const Camera&) const = default;
};

/// A composed chain: one matrix, and what follows from it. Immutable.
class Transform {
 public:
  Transform() = default;

  /// Throws Cause::kBadChain unless every number is finite.
  explicit Transform(const Matrix& matrix, const std::optional<Camera>& camera = std::nullopt);

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  [[nodiscard]] const std::optional<Camera>& camera() const { return camera_; }

  /// Rigid and similar are judged to 1e-5, as real matrices have about six digits.
  /// Only kProjective, which is exact, changes how results are computed.
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool projective() const { return kind_ == Kind::kProjective; }

  /// The determinant is negative: face winding and tangent handedness reverse.
  [[nodiscard]] bool mirrors() const { return orientation_ < 0; }
  [[nodiscard]] bool singular() const { return orientation_ == 0; }

  /// Whether points with z = 0 stay there, to within rounding.
  [[nodiscard]] bool keeps_plane() const;

  /// The most that one output coordinate changes when every input coordinate changes by 1.
  /// Meaningless if projective.
  [[nodiscard]] double max_abs_row_sum() const { return max_abs_row_sum_; }

  /// The top rows of a positive multiple of the inverse transpose (of the cofactors, if singular).
  [[nodiscard]] const std::array<Vec4, 3>& normal_rows() const { return normal_rows_; }

 private:
  Matrix matrix_ = kIdentity;
  std::optional<Camera> camera_;
  std::array<Vec4, 3> normal_rows_ = {kIdentity[0], kIdentity[1], kIdentity[2]};
  double max_abs_row_sum_ = 1;
  int orientation_ = 1;
  Kind kind_ = Kind::kRigid;
};

}  // namespace vexform
