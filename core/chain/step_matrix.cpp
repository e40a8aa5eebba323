#include "vexform/core/chain/step_matrix.h"

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "vexform/core/error.h"

namespace vexform {
namespace {

using WideMatrix3 = glm::mat<3, 3, ExtendedFloat>;

constexpr ExtendedFloat kPi = std::numbers::pi_v<ExtendedFloat>;

void require(bool condition, std::string_view otherwise) {
  if (!condition) throw_error(Cause::kBadChain, "{}", otherwise);
}

ExtendedFloat in_radians(Angle angle) { return angle.in_radians ? angle.value : angle.value * kPi / 180; }

// In degrees, whole quarter turns are split off exactly.
std::pair<ExtendedFloat, ExtendedFloat> sine_and_cosine(Angle angle) {
  int quarters = 0;
  if (!angle.in_radians) angle.value = std::remquo(angle.value, 90.0, &quarters);
  ExtendedFloat sine = std::sin(in_radians(angle));
  ExtendedFloat cosine = std::cos(in_radians(angle));
  for (int turn = 0; turn < (quarters & 3); ++turn) sine = std::exchange(cosine, -sine);
  return {sine, cosine};
}

// Entries of a rotation or reflection that are only rounding error become zero.
ExtendedMatrix cleaned(WideMatrix3 m) {
  for (int c = 0; c < 3; ++c) {
    for (int r = 0; r < 3; ++r) {
      if (std::abs(m[c][r]) < 4 * std::numeric_limits<ExtendedFloat>::epsilon()) m[c][r] = 0;
    }
  }
  return {m};
}

ExtendedMatrix forward(const step::Translate& step) { return translation(widen(step.by)); }

ExtendedMatrix forward(const step::Scale& step) { return scaling(widen(step.by)); }

// Rodrigues' formula. glm::rotate takes radians, and so cannot give exact quarter turns.
ExtendedMatrix forward(const step::Rotate& step) {
  require(step.axis != Vec3{}, "the axis is zero");
  const ExtendedVec3 a = glm::normalize(widen(step.axis));
  const auto [sine, cosine] = sine_and_cosine(step.angle);
  const WideMatrix3 cross(0, a.z, -a.y, -a.z, 0, a.x, a.y, -a.x, 0);
  const WideMatrix3 along = glm::outerProduct(a, a);
  return cleaned(along + (cosine * (WideMatrix3(1) - along)) + (sine * cross));
}

ExtendedMatrix forward(const step::Euler& step) {
  require(step.order[0] != step.order[1] && step.order[1] != step.order[2],
          "neighbouring axes in the order must differ");
  ExtendedMatrix m(1);
  for (std::size_t i = 0; i < 3; ++i) {
    const ExtendedMatrix turn = forward(step::Rotate{unit_vector(step.order[i]), step.angles[i], {}});
    m = step.intrinsic ? product(m, turn) : product(turn, m);
  }
  return m;
}

ExtendedMatrix forward(const step::Quaternion& step) {
  require(step.w != 0 || step.xyz != Vec3{}, "the quaternion is zero");
  const glm::qua<ExtendedFloat> q(step.w, widen(step.xyz));
  return cleaned(glm::mat3_cast(q / glm::length(q)));
}

ExtendedMatrix forward(const step::Mirror& step) {
  require(step.normal != Vec3{}, "the plane's normal is zero");
  const ExtendedVec3 n = widen(step.normal);
  return cleaned(WideMatrix3(1) - (glm::outerProduct(n, n) * ExtendedFloat{2} / glm::dot(n, n)));
}

ExtendedMatrix forward(const step::Shear& step) {
  require(step.target != step.source, "the two axes must differ");
  ExtendedMatrix m(1);
  m[static_cast<int>(step.source)][static_cast<int>(step.target)] = step.factor;
  return m;
}

ExtendedMatrix forward(const step::ExplicitMatrix& step) {
  if (step.projective) return widen(step.rows);
  const auto is_unit_w = [](const Vec4& row) {
    return std::ranges::equal(row, kIdentity[3], [](double a, double b) { return std::abs(a - b) <= 1e-12; });
  };
  Matrix m = step.rows;
  if (is_unit_w(m[3])) {
    m[3] = kIdentity[3];
  } else {
    require(!is_unit_w({m[0][3], m[1][3], m[2][3], m[3][3]}),
            "it looks transposed: the translation is in the last row, not the last column. "
            "Swap 'rows' and 'columns', or add 'projective' if it is meant");
  }
  return widen(m);
}

ExtendedMatrix forward(const step::Frame& step) {
  const Basis& basis = step.basis;
  ExtendedMatrix m(WideMatrix3(widen(basis.u), widen(basis.v), widen(basis.w)));
  m[3] = {widen(basis.origin), 1};
  require(orientation(m) != 0, "the basis vectors are dependent: they lie in one plane");
  return step.to_frame ? invert(m) : m;
}

ExtendedMatrix forward(const step::LookAt& step) {
  require(step.eye != step.target, "the eye is at the target");
  const ExtendedVec3 view = glm::normalize(widen(step.target) - widen(step.eye));
  require(glm::length(glm::cross(view, widen(step.up))) > 1e-12 * glm::length(widen(step.up)),
          "up is zero or along the view");
  return glm::lookAtRH(widen(step.eye), widen(step.target), widen(step.up));
}

using ClipMatrix = ExtendedMatrix (*)(ExtendedFloat, ExtendedFloat, ExtendedFloat, ExtendedFloat,
                                      ExtendedFloat, ExtendedFloat);

ExtendedMatrix to_clip_space(const ViewVolume& v, ClipMatrix make) {
  require(v.left != v.right, "left equals right");
  require(v.bottom != v.top, "bottom equals top");
  require(v.near != v.far, "near equals far");
  return make(v.left, v.right, v.bottom, v.top, v.near, v.far);
}

ExtendedMatrix forward(const step::Ortho& step) {
  return to_clip_space(step.volume, step.depth == DepthRange::kZeroToOne ? glm::orthoRH_ZO<ExtendedFloat>
                                                                         : glm::orthoRH_NO<ExtendedFloat>);
}

ExtendedMatrix forward(const step::Frustum& step) {
  require(step.volume.near > 0 && step.volume.far > 0, "near and far must be positive");
  return to_clip_space(step.volume, step.depth == DepthRange::kZeroToOne ? glm::frustumRH_ZO<ExtendedFloat>
                                                                         : glm::frustumRH_NO<ExtendedFloat>);
}

ExtendedMatrix forward(const step::Perspective& step) {
  const ExtendedFloat fovy = in_radians(step.fovy);
  require(fovy > 0 && fovy < kPi, "the field of view must be between 0 and 180 degrees");
  require(step.aspect > 0, "the aspect ratio must be positive");
  ExtendedMatrix m = forward(step::Frustum{{-1, 1, -1, 1, step.near, step.far}, step.depth});
  m[1][1] = 1 / std::tan(fovy / 2);
  m[0][0] = m[1][1] / step.aspect;
  return m;
}

ExtendedMatrix forward(const step::Viewport& step) {
  require(step.width != 0 && step.height != 0, "the width and height must not be zero");
  const ExtendedVec3 half = ExtendedVec3(step.width, step.height, 1) / ExtendedFloat{2};
  return translation(ExtendedVec3(step.x, step.y, 0) + half) * scaling(half);
}

ExtendedMatrix forward(const step::CameraMatrix& step) {
  const ExtendedMatrix m = widen(Matrix{step.rows[0], step.rows[1], kIdentity[3], step.rows[2]});
  require(orientation(m) != 0, "the camera is degenerate: a focal length is zero, or its rows are dependent");
  return m;
}

ExtendedMatrix forward(const step::Units& step) {
  constexpr std::array<ExtendedFloat, 10> kMicrometres = {1,     1e3,    1e4,           1e6,    1e9,
                                                          25400, 304800, 1.2e9L / 3937, 914400, 1609344000};
  return scaling(ExtendedVec3(kMicrometres[static_cast<std::size_t>(step.from)] /
                              kMicrometres[static_cast<std::size_t>(step.to)]));
}

ExtendedMatrix forward(const step::Fit& step) {
  require(step.size > 0 && std::isfinite(step.size), "the size must be positive");
  return ExtendedMatrix(1);
}

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

ExtendedMatrix forward(const OneOf<step::Inverse, step::Center, step::Ground> auto& /*step*/) {
  return ExtendedMatrix(1);
}

ExtendedMatrix backward(const OneOf<step::Rotate, step::Euler, step::Quaternion, step::Mirror> auto& step) {
  return glm::transpose(forward(step));
}

ExtendedMatrix backward(const step::Frame& step) { return forward(step::Frame{step.basis, !step.to_frame}); }

ExtendedMatrix backward(const step::Units& step) { return forward(step::Units{step.to, step.from}); }

// For a translation, scale or shear, the general inverse is the closed form, term for term.
ExtendedMatrix backward(const auto& step) { return invert(forward(step)); }

// A perspective camera's sides pass through the eye, and meet the near plane where `v` says.
Volume volume_within(const ViewVolume& v, bool perspective) {
  const auto side = [&](std::size_t axis, double edge, double inwards) {
    Vec4 row{};
    row[axis] = inwards * (perspective ? v.near : 1);
    row[perspective ? 2 : 3] = inwards * (perspective ? edge : -edge);
    return row;
  };
  return {{side(0, std::min(v.left, v.right), 1), side(0, std::max(v.left, v.right), -1),
           side(1, std::min(v.bottom, v.top), 1), side(1, std::max(v.bottom, v.top), -1)},
          std::min(v.near, v.far),
          std::max(v.near, v.far)};
}

}  // namespace

std::optional<Volume> volume_of(const Step& step) {
  if (const auto* ortho = std::get_if<step::Ortho>(&step.value)) return volume_within(ortho->volume, false);
  if (const auto* frustum = std::get_if<step::Frustum>(&step.value))
    return volume_within(frustum->volume, true);
  const auto* lens = std::get_if<step::Perspective>(&step.value);
  if (lens == nullptr) return std::nullopt;
  const ExtendedFloat height = lens->near * std::tan(in_radians(lens->fovy) / 2);
  const auto top = static_cast<double>(height);
  const auto right = static_cast<double>(height * lens->aspect);
  return volume_within({-right, right, -top, top, lens->near, lens->far}, true);
}

ExtendedMatrix translation(const ExtendedVec3& by) { return glm::translate(ExtendedMatrix(1), by); }

ExtendedMatrix scaling(const ExtendedVec3& by) { return glm::scale(ExtendedMatrix(1), by); }

ExtendedMatrix matrix_of(const Step& step, MatrixDirection direction) {
  return std::visit(
      [&](const auto& typed) {
        return direction == MatrixDirection::kForward ? forward(typed) : backward(typed);
      },
      step.value);
}

}  // namespace vexform
