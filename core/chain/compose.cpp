#include <glm/gtc/matrix_access.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "vexform/core/chain/chain.h"
#include "vexform/core/chain/step_matrix.h"
#include "vexform/core/error.h"

namespace vexform {
namespace {

using WideRow = glm::vec<4, ExtendedFloat>;

void check_magnitudes(const ExtendedMatrix& m) {
  for (int c = 0; c < 4; ++c) {
    for (int r = 0; r < 4; ++r) {
      const auto entry = static_cast<double>(m[c][r]);
      if (std::isnan(entry)) throw_error(Cause::kBadChain, "a number is not finite");
      if (std::isinf(entry)) throw_error(Cause::kBadChain, "the product overflows");
    }
  }
  const ExtendedMatrix stored = widen(narrow(m));
  if (glm::determinant(stored) == 0 && orientation(m) != 0)
    throw_error(Cause::kBadChain, "the product underflows");
}

// Multiplies steps together, and follows the camera among them.
class Composer {
 public:
  explicit Composer(const MeasureCallback& measure) : measure_(measure) {}

  void add(const std::vector<Step>& steps, MatrixDirection direction, std::size_t nesting) {
    if (nesting > kMaxNesting) throw_error(Cause::kBadChain, "more than {} levels of inverse", kMaxNesting);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (++count_ > kMaxSteps) throw_error(Cause::kBadChain, "more than {} steps", kMaxSteps);
      const std::size_t index = direction == MatrixDirection::kForward ? i : steps.size() - 1 - i;
      try {
        add(steps[index], direction, nesting);
      } catch (const Error& error) {
        if (error.cause() != Cause::kBadChain && error.cause() != Cause::kBadData) throw;
        throw_error(error.cause(), "step {} ({}): {}", index + 1, steps[index].name(), error.what());
      }
    }
  }

  [[nodiscard]] Transform result() const { return Transform(narrow(matrix_), camera_); }

 private:
  void add(const Step& step, MatrixDirection direction, std::size_t nesting) {
    if (const auto* inverse = std::get_if<step::Inverse>(&step.value)) {
      add(inverse->steps,
          direction == MatrixDirection::kForward ? MatrixDirection::kInverse : MatrixDirection::kForward,
          nesting + 1);
      return;
    }
    if (step.measures() && nesting > 0) throw_error(Cause::kBadChain, "a measuring step has no inverse");
    const ExtendedMatrix own = matrix_of(step, direction);
    follow_camera(step, direction);
    if (const Pivot* pivot = step.pivot()) {
      const auto* point = std::get_if<Vec3>(pivot);
      const ExtendedVec3 fixed = point != nullptr ? widen(*point) : middle(std::get<Middle>(*pivot));
      apply(product(translation(fixed), product(own, translation(-fixed))));
    } else if (step.measures()) {
      resolve(step);
    } else {
      apply(own);
    }
  }

  void apply(const ExtendedMatrix& next) {
    matrix_ = product(next, matrix_);
    check_magnitudes(matrix_);
  }

  void resolve(const Step& step) {
    if (const auto* center = std::get_if<step::Center>(&step.value)) {
      apply(translation(-middle(center->middle)));
    } else if (const auto* ground = std::get_if<step::Ground>(&step.value)) {
      apply(translation(-widen(measure().bounds.min) * widen(unit_vector(ground->axis))));
    } else {
      fit(std::get<step::Fit>(step.value));
    }
  }

  void fit(const step::Fit& step) {
    const Bounds bounds = measure().bounds;
    const ExtendedVec3 sides = widen(bounds.max) - widen(bounds.min);
    apply(translation(-center_of(bounds)));
    const ExtendedFloat size = step.sphere ? measure().radius() : std::max({sides.x, sides.y, sides.z});
    if (size == 0) throw_error(Cause::kBadData, "the geometry has no extent: all its points are the same");
    if (std::isinf(size)) throw_error(Cause::kBadData, "the geometry's radius overflows");
    apply(scaling(ExtendedVec3(step.size / size)));
  }

  static ExtendedVec3 center_of(const Bounds& bounds) {
    return (widen(bounds.min) + widen(bounds.max)) / ExtendedFloat{2};
  }

  ExtendedVec3 middle(Middle which) {
    return which == Middle::kCenter ? center_of(measure().bounds)
                                    : widen(measure(Centroid::kCompute).centroid());
  }

  Measurement measure(Centroid centroid = Centroid::kSkip) {
    if (!measure_)
      throw_error(Cause::kBadChain, "it measures the geometry, and there is none to measure here");
    const Measurement measurement = measure_(result(), centroid);
    if (measurement.points == 0) throw_error(Cause::kBadData, "there are no finite vertices to measure");
    return measurement;
  }

  // Called before the step is applied, since depth is taken in the space that the camera receives.
  void follow_camera(const Step& step, MatrixDirection direction) {
    if (std::holds_alternative<step::Viewport>(step.value)) {
      if (camera_)
        camera_->pixels = direction == MatrixDirection::kForward ? Pixels::kViewport : Pixels::kNone;
    } else if (const auto* projection = std::get_if<step::CameraMatrix>(&step.value)) {
      const Vec4& w = projection->rows[2];
      const WideRow depth(w[0], w[1], w[2], w[3]);
      meet_camera(direction, depth / glm::length(ExtendedVec3(depth)),
                  {.perspective = true, .pixels = Pixels::kOpenCv});
    } else if (const auto volume = volume_of(step)) {
      meet_camera(direction, {0, 0, -1, 0},
                  {.perspective = !std::holds_alternative<step::Ortho>(step.value), .volume = volume});
    }
  }

  // What a perspective camera cannot see stays unseen, until an inverse takes that camera back.
  void meet_camera(MatrixDirection direction, const WideRow& view_depth, Camera met) {
    if (direction == MatrixDirection::kInverse) {
      if (camera_ && camera_->perspective == met.perspective) camera_.reset();
    } else if (camera_ && camera_->perspective) {
      camera_->pixels = met.pixels;
    } else {
      met.depth = narrow(product(glm::row(ExtendedMatrix(0), 3, view_depth), matrix_))[3];
      met.warped = narrow(matrix_)[3] != kIdentity[3];
      if (met.volume) met.volume->sides = narrow(product(widen(met.volume->sides), matrix_));
      camera_ = met;
    }
  }

  const MeasureCallback& measure_;
  ExtendedMatrix matrix_{1};
  std::optional<Camera> camera_;
  std::size_t count_ = 0;
};

}  // namespace

Transform Chain::compose(const MeasureCallback& measure) const {
  if (std::cmp_greater(std::ranges::count_if(steps_, &Step::measures), kMaxMeasuringSteps)) {
    throw_error(Cause::kBadChain, "more than {} measuring steps", kMaxMeasuringSteps);
  }
  Composer composer(measure);
  composer.add(steps_, MatrixDirection::kForward, 0);
  return composer.result();
}

}  // namespace vexform
