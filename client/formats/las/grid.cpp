#include "vexform/client/formats/las/grid.h"

#include "vexform/core/string_utils.h"

namespace vexform::formats::las {
namespace {

constexpr double kCorrection = 1e-3;  // A change of length within this is no change of units.
constexpr double kMillimetre = 0.001;

double to_digits(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

struct Axis {
  double step;
  double offset;
  std::optional<double> exact;  // If every result lies a whole number of steps from this.
};

Axis affine_axis(const Encoding& input, const Vec4& row, std::size_t axis) {
  const double gain = std::hypot(row[0], row[1], row[2]);
  if (gain == 0) return {input.scale[axis], input.bias[axis], row[3]};
  double finest = kInfinity;
  std::optional<double> exact;
  for (std::size_t c = 0; c < 3; ++c) {
    if (std::abs(row[c]) >= 0.1 * gain) finest = std::min(finest, input.scale[c]);
    if (std::abs(row[c]) == gain && std::hypot(row[(c + 1) % 3], row[(c + 2) % 3]) <= 1e-15 * gain)
      exact = std::fma(row[c], input.bias[c], row[3]);
  }
  if (std::abs(gain - 1) <= kCorrection) return {finest, input.bias[axis], gain == 1 ? exact : std::nullopt};
  // A typed matrix has about six digits.
  return {to_digits(finest * (exact ? gain : to_digits(gain, 5)), 15), to_digits(input.bias[axis] * gain, 15),
          exact};
}

// There is no one gain, so each axis gets as many steps as the input's diagonal had.
Axis projective_axis(const Encoding& input, const Extents& extents, std::size_t axis) {
  const double steps = std::max(extents.input.diagonal() / std::ranges::min(input.scale), 1e6);
  const double size = extents.output.max[axis] - extents.output.min[axis];
  const double step = size > 0 ? size / steps : 1e-9 * std::max(std::abs(extents.output.max[axis]), 1.0);
  return {extents.output.empty() ? input.scale[axis]
                                 : std::pow(10.0, std::floor(std::log10(std::max(step, size / 4e8)))),
          0};
}

double aligned(const Axis& axis, double offset) {
  const double exact = axis.exact.value_or(offset);
  const double rest = std::remainder(exact - offset, axis.step);
  const double noise = (1e-6 * axis.step) + (1e-15 * (std::abs(exact) + std::abs(offset)));
  return std::abs(rest) > noise ? offset + rest : offset;
}

// The old offset, or else a round one in the middle, or else the very middle.
std::optional<double> offset_that_fits(const Axis& axis, double low, double high) {
  if (low > high) return axis.offset;
  const double middle = (low + high) / 2;
  const double round = std::pow(10.0, std::ceil(std::log10(axis.step)) + 5);
  for (const double candidate : {axis.offset, std::rint(middle / round) * round, middle}) {
    const double offset = aligned(axis, candidate);
    if ((low - offset) / axis.step > INT32_MIN - 0.25 && (high - offset) / axis.step < INT32_MAX + 0.25)
      return offset;
  }
  return std::nullopt;
}

}  // namespace

Encoding choose_grid(const Encoding& input, const Extents& extents, Pass& pass) {
  const Transform& transform = pass.transform();
  Encoding output = input;
  for (std::size_t a = 0; a < 3; ++a) {
    Axis axis = transform.projective() ? projective_axis(input, extents, a)
                                       : affine_axis(input, transform.matrix()[a], a);
    const double wanted = axis.step;
    std::optional<double> offset;
    for (;; axis.step *= 2) {
      if (!(axis.step > 1e-100 && axis.step < 1e100))
        throw_error(Cause::kOverflow, "the results are beyond the range of a LAS file");
      offset = offset_that_fits(axis, extents.output.min[a], extents.output.max[a]);
      if (offset) break;
    }
    output.scale[a] = axis.step;
    output.bias[a] = *offset;
    if (axis.step == wanted) continue;
    const std::string change =
        fmt::format("{} needs steps of {:.3g} to fit in 32 bits, where the input resolves {:.3g}", "xyz"[a],
                    axis.step, wanted);
    if (axis.step > kMillimetre && !pass.setup().keeps_precision) refuse_loss(change, Doubles::kNever);
    pass.note(change);
  }
  return output;
}

}  // namespace vexform::formats::las
