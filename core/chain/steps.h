#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "vexform/core/matrix_types.h"

// The steps of the chain language, as data. docs/chains.md gives the meaning of each.
// Vectors are columns, space is right-handed, and a positive angle turns counter-clockwise.

namespace vexform {

/// Keeps its unit, so that multiples of 90 degrees give exact zeros and ones.
struct Angle {
  double value = 0;
  bool in_radians = false;
};

constexpr Angle degrees(double value) { return {value, false}; }
constexpr Angle radians(double value) { return {value, true}; }

/// A point that is measured on the geometry.
enum class Middle : std::uint8_t {
  kCenter,    ///< Of the bounding box.
  kCentroid,  ///< The mean vertex.
};

/// The point that a scale, rotation, mirror or shear leaves where it is.
using Pivot = std::variant<Vec3, Middle>;

enum class Unit : std::uint8_t {
  kMicrometre,
  kMillimetre,
  kCentimetre,
  kMetre,
  kKilometre,
  kInch,
  kFoot,
  kSurveyFoot,
  kYard,
  kMile,
};

enum class DepthRange : std::uint8_t { kMinusOneToOne, kZeroToOne };

struct ViewVolume {
  double left = 0;
  double right = 0;
  double bottom = 0;
  double top = 0;
  double near = 0;
  double far = 0;
};

struct Basis {
  Vec3 origin{};
  Vec3 u{};
  Vec3 v{};
  Vec3 w{};
};

struct Step;

namespace step {

struct Translate {
  static constexpr std::string_view kName = "translate";
  Vec3 by{};
};

struct Scale {
  static constexpr std::string_view kName = "scale";
  Vec3 by{};
  Pivot about;
};

struct Rotate {
  static constexpr std::string_view kName = "rotate";
  Vec3 axis{};
  Angle angle;
  Pivot about;
};

struct Euler {
  static constexpr std::string_view kName = "rotate";
  std::array<Axis, 3> order{};
  std::array<Angle, 3> angles;
  bool intrinsic = false;  ///< About the moving axes, not the fixed ones.
  Pivot about;
};

struct Quaternion {
  static constexpr std::string_view kName = "rotate";
  double w = 1;
  Vec3 xyz{};
  Pivot about;
};

struct Mirror {
  static constexpr std::string_view kName = "mirror";
  Vec3 normal{};
  Pivot about;
};

/// `target += factor * source`.
struct Shear {
  static constexpr std::string_view kName = "shear";
  Axis target = Axis::kX;
  Axis source = Axis::kY;
  double factor = 0;
  Pivot about;
};

struct ExplicitMatrix {
  static constexpr std::string_view kName = "matrix";
  Matrix rows = kIdentity;
  bool projective = false;  ///< The last row is meant as written, even if it looks transposed.
};

struct Frame {
  static constexpr std::string_view kName = "frame";
  Basis basis;
  bool to_frame = false;  ///< From world coordinates to the frame's, not the other way.
};

struct LookAt {
  static constexpr std::string_view kName = "look-at";
  Vec3 eye{};
  Vec3 target{};
  Vec3 up{};
};

struct Ortho {
  static constexpr std::string_view kName = "ortho";
  ViewVolume volume;
  DepthRange depth = DepthRange::kMinusOneToOne;
};

struct Frustum {
  static constexpr std::string_view kName = "frustum";
  ViewVolume volume;
  DepthRange depth = DepthRange::kMinusOneToOne;
};

struct Perspective {
  static constexpr std::string_view kName = "perspective";
  Angle fovy;
  double aspect = 0;
  double near = 0;
  double far = 0;
  DepthRange depth = DepthRange::kMinusOneToOne;
};

struct Viewport {
  static constexpr std::string_view kName = "viewport";
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

/// A 3×4 camera matrix in OpenCV's convention. `pinhole` is one too.
struct CameraMatrix {
  static constexpr std::string_view kName = "camera";
  std::array<Vec4, 3> rows{};
};

struct Units {
  static constexpr std::string_view kName = "units";
  Unit from = Unit::kMetre;
  Unit to = Unit::kMetre;
};

struct Inverse {
  static constexpr std::string_view kName = "inverse";
  std::vector<Step> steps;
};

struct Center {
  static constexpr std::string_view kName = "center";
  Middle middle = Middle::kCenter;
};

struct Fit {
  static constexpr std::string_view kName = "fit";
  bool sphere = false;  ///< `size` is a radius, not the longest side of the bounding box.
  double size = 1;
};

struct Ground {
  static constexpr std::string_view kName = "ground";
  Axis axis = Axis::kZ;
};

}  // namespace step

struct Step {
  std::variant<step::Translate, step::Scale, step::Rotate, step::Euler, step::Quaternion, step::Mirror,
               step::Shear, step::ExplicitMatrix, step::Frame, step::LookAt, step::Ortho, step::Frustum,
               step::Perspective, step::Viewport, step::CameraMatrix, step::Units, step::Inverse,
               step::Center, step::Fit, step::Ground>
      value;

  [[nodiscard]] std::string_view name() const;

  /// The fixed point, if this kind of step takes one.
  [[nodiscard]] const Pivot* pivot() const;
  [[nodiscard]] Pivot* pivot();

  /// Whether its matrix depends on the geometry.
  [[nodiscard]] bool measures() const;
};

constexpr Vec3 unit_vector(Axis axis) {
  Vec3 vector{};
  vector[static_cast<std::size_t>(axis)] = 1;
  return vector;
}

}  // namespace vexform
