#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "vexform/core/chain/steps.h"
#include "vexform/core/measurement.h"
#include "vexform/core/transform.h"

namespace vexform {

inline constexpr std::size_t kMaxSteps = 100'000;      ///< Those inside `inverse` included.
inline constexpr std::size_t kMaxMeasuringSteps = 64;  ///< Each costs a pass over the data.
inline constexpr std::size_t kMaxNesting = 32;
inline constexpr std::size_t kMaxChainBytes = 16 << 20;

/// Measures the geometry as `so_far` leaves it.
using MeasureCallback = std::function<Measurement(const Transform& so_far, Centroid centroid)>;

/// Gives measurements that were taken before, in turn. They must outlive it.
inline MeasureCallback make_replay_callback(const std::vector<Measurement>& answers) {
  return [&answers, next = std::size_t{0}](const Transform& /*so_far*/, Centroid /*centroid*/) mutable {
    return answers.at(next++);
  };
}

/// Whether `matrix file` may read a file. A server must say no.
enum class FileAccess : std::uint8_t { kRead, kRefuse };

/// Steps, applied to the geometry in the order in which they were added.
///
///     Chain().units(Unit::kMillimetre, Unit::kMetre).rotate(Axis::kZ, degrees(30)).compose()
///
/// Bad steps are thrown as Cause::kBadChain: by `parse` for text, and otherwise by `compose`.
class Chain {
 public:
  Chain() = default;
  explicit Chain(std::vector<Step> steps) : steps_(std::move(steps)) {}

  /// Any text is safe to parse. An error names the step and points at the word.
  static Chain parse(std::string_view text, FileAccess files = FileAccess::kRead);

  /// A line for each step that `parse` knows.
  static std::string usage();

  Chain& then(Step step);
  Chain& then(const Chain& chain);

  Chain& translate(const Vec3& by);
  Chain& scale(double by, const Pivot& about = {});
  Chain& scale(const Vec3& by, const Pivot& about = {});
  Chain& rotate(Axis axis, Angle angle, const Pivot& about = {});
  Chain& rotate(const Vec3& axis, Angle angle, const Pivot& about = {});
  Chain& rotate_euler(const std::array<Axis, 3>& order, const std::array<Angle, 3>& angles,
                      const Pivot& about = {});
  Chain& rotate_intrinsic(const std::array<Axis, 3>& order, const std::array<Angle, 3>& angles,
                          const Pivot& about = {});
  Chain& rotate_quaternion(double w, const Vec3& xyz, const Pivot& about = {});
  Chain& mirror(Axis axis, const Pivot& about = {});
  Chain& mirror(const Vec3& normal, const Pivot& about = {});
  Chain& shear(Axis target, Axis source, double factor, const Pivot& about = {});
  Chain& matrix(const Matrix& rows, bool projective = false);
  Chain& matrix2d(const std::array<Vec3, 3>& rows, bool projective = false);
  Chain& from_frame(const Basis& basis);
  Chain& to_frame(const Basis& basis);
  Chain& look_at(const Vec3& eye, const Vec3& target, const Vec3& up);
  Chain& ortho(const ViewVolume& volume, DepthRange depth = {});
  Chain& frustum(const ViewVolume& volume, DepthRange depth = {});
  Chain& perspective(Angle fovy, double aspect, double near, double far, DepthRange depth = {});
  Chain& viewport(double x, double y, double width, double height);
  Chain& pinhole(double fx, double fy, double cx, double cy);
  Chain& camera(const std::array<Vec4, 3>& rows);
  Chain& units(Unit from, Unit to);
  Chain& up(Axis from, Axis to);
  Chain& inverse(const Chain& chain);
  Chain& center(Middle middle = Middle::kCenter);
  Chain& fit_cube(double side);
  Chain& fit_sphere(double radius);
  Chain& ground(Axis axis);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  /// Whether composing it needs a MeasureCallback.
  [[nodiscard]] bool measures() const;

  /// Multiplies the steps into one matrix. Without `measure`, a measuring step is an error.
  [[nodiscard]] Transform compose(const MeasureCallback& measure = {}) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace vexform
