#include "vexform/core/precision.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vexform {
namespace {

constexpr double kCoarser = 256;
constexpr double kLargestStep = 0.001;
constexpr double kLargestShare = 1e-4;

double magnitude(const Bounds& bounds) {
  double largest = 0;
  for (std::size_t axis = 0; axis < 3; ++axis)
    largest = std::max({largest, -bounds.min[axis], bounds.max[axis]});
  return largest;
}

// The gap between neighbouring stored values, where it is widest.
double rounding_step(const Encoding& encoding, const Bounds& bounds) {
  if (is_integer(encoding.type)) return std::ranges::max(encoding.scale);
  const double largest = std::max(magnitude(bounds), std::numeric_limits<double>::denorm_min());
  const bool single = encoding.type == Scalar::kFloat32;
  return std::ldexp(1.0, std::max(std::ilogb(largest) - (single ? 23 : 52), single ? -149 : -1074));
}

}  // namespace

std::optional<std::string> describe_precision_loss(const Transform& transform, const Encoding& input,
                                                   const Encoding& output, const TransformStats& tally) {
  if (tally.fractional > 0) {
    return fmt::format("{} cannot hold results that are not whole numbers", name_of(output.type));
  }
  if (tally.bounds.empty()) return std::nullopt;
  const double step = rounding_step(output, tally.bounds);
  const double input_diagonal = tally.input_bounds.diagonal();
  double diagonal = tally.bounds.diagonal();
  double gain = transform.max_abs_row_sum();
  if (transform.projective()) {
    // It has no one scale, so take the overall one. A lone point shows none.
    if (input_diagonal == 0) return std::nullopt;
    gain = diagonal / input_diagonal;
  } else if (diagonal == 0) {
    diagonal = gain * input_diagonal;  // Rounding may have merged every point into one.
  }
  const double input_step = gain * rounding_step(input, tally.input_bounds);
  const bool matters = step > kLargestStep || (diagonal > 0 && step > kLargestShare * diagonal);
  if (step <= kCoarser * input_step || !matters) return std::nullopt;
  return fmt::format("{} has steps of {:.3g} near {:.7g}, where the input resolves {:.3g}",
                     name_of(output.type), step, magnitude(tally.bounds), input_step);
}

// More points can only make the input's step and the diagonal larger. And where precision is lost,
// the translation so outweighs the data that all of it is within a factor of 2 of the sample.
bool can_rule_out_precision_loss(const Transform& transform, const Encoding& input, const Encoding& output,
                                 const TransformStats& sample) {
  if (transform.projective() || input != output || is_integer(output.type) || sample.bounds.empty())
    return false;
  const double step = 2 * rounding_step(output, sample.bounds);
  return step <= kCoarser * transform.max_abs_row_sum() * rounding_step(input, sample.input_bounds) ||
         (step <= kLargestStep && step <= kLargestShare * sample.bounds.diagonal());
}

}  // namespace vexform
