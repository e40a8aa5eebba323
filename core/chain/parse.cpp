#include <fmt/format.h>

#include <algorithm>

#include "vexform/core/chain/chain.h"
#include "vexform/core/chain/matrix_file.h"
#include "vexform/core/chain/step_matrix.h"
#include "vexform/core/chain/tokenizer.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform {
namespace {

bool is_step(std::string_view word);

struct Parser : ChainTokenizer {
  Parser(std::string_view text, FileAccess files) : ChainTokenizer(text, is_step), files(files) {}

  Chain chain();

  FileAccess files;
  std::size_t steps = 0;
  std::size_t nesting = 0;
};

Vec3 vector_at(std::span<const double> numbers, std::size_t first = 0) {
  return {numbers[first], numbers[first + 1], numbers[first + 2]};
}

Angle angle_of(const ChainTokenizer::Number& number) { return {number.value, number.in_radians}; }

Axis read_axis(Parser& in) { return static_cast<Axis>(in.choice({"x", "y", "z"})); }

template <std::size_t N>
std::array<Axis, N> read_axes(Parser& in, std::string_view example) {
  const std::string letters = lower_case(in.peek());
  if (letters.size() != N || letters.find_first_not_of("xyz") != std::string::npos) {
    in.expected(fmt::format("{} axes, such as {}", N, example));
  }
  in.word();
  std::array<Axis, N> axes{};
  std::ranges::transform(letters, axes.begin(), [](char letter) { return static_cast<Axis>(letter - 'x'); });
  return axes;
}

Pivot read_pivot(Parser& in) {
  if (!in.accept("about")) return {};
  if (in.accept("center")) return Middle::kCenter;
  if (in.accept("centroid")) return Middle::kCentroid;
  return vector_at(in.values({3}, "X Y Z, or else the word center or centroid"));
}

DepthRange read_depth_range(Parser& in) {
  return in.accept("zero-to-one") ? DepthRange::kZeroToOne : DepthRange::kMinusOneToOne;
}

ViewVolume read_volume(Parser& in) {
  const auto n = in.values({6}, "LEFT RIGHT BOTTOM TOP NEAR FAR");
  return {n[0], n[1], n[2], n[3], n[4], n[5]};
}

Basis read_basis(Parser& in) {
  const auto n = in.values({12}, "the origin and the basis vectors U, V, W");
  return {vector_at(n), vector_at(n, 3), vector_at(n, 6), vector_at(n, 9)};
}

Unit read_unit(Parser& in) {
  return static_cast<Unit>(in.choice({"um", "mm", "cm", "m", "km", "in", "ft", "us-ft", "yd", "mi"}));
}

void read_scale(Parser& in, Chain& out) {
  const auto n = in.values({1, 3}, "S, or X Y Z");
  out.scale(n.size() == 1 ? Vec3{n[0], n[0], n[0]} : vector_at(n), read_pivot(in));
}

void read_euler(Parser& in, Chain& out, bool intrinsic) {
  const std::string_view word = in.peek();
  const auto order = read_axes<3>(in, "xyz or zxz");
  if (!intrinsic && word != lower_case(word)) {
    in.throw_parse_error(
        word,
        "capitals mean moving axes to SciPy's users. Write 'rotate intrinsic' for moving axes, or "
        "the order in lower case for fixed ones");
  }
  const auto n = in.numbers({3}, "the angles A B C", 0, 3);
  out.then({step::Euler{order, {angle_of(n[0]), angle_of(n[1]), angle_of(n[2])}, intrinsic, read_pivot(in)}});
}

void read_rotate(Parser& in, Chain& out) {
  enum Form : std::uint8_t { kAxis = 3, kEuler, kIntrinsic, kWxyz, kXyzw };
  const std::size_t form = in.choice({"x", "y", "z", "axis", "euler", "intrinsic", "wxyz", "xyzw"});
  if (form < kAxis) {
    const Angle angle = angle_of(in.numbers({1}, "the angle", 0, 1)[0]);
    out.rotate(static_cast<Axis>(form), angle, read_pivot(in));
  } else if (form == kAxis) {
    const auto n = in.numbers({4}, "X Y Z and the angle", 3, 4);
    out.rotate(Vec3{n[0].value, n[1].value, n[2].value}, angle_of(n[3]), read_pivot(in));
  } else if (form == kEuler || form == kIntrinsic) {
    read_euler(in, out, form == kIntrinsic);
  } else {
    const auto n = in.values({4}, form == kWxyz ? "W X Y Z" : "X Y Z W");
    out.rotate_quaternion(n[form == kWxyz ? 0 : 3], vector_at(n, form == kWxyz ? 1 : 0), read_pivot(in));
  }
}

void read_mirror(Parser& in, Chain& out) {
  const std::size_t form = in.choice({"x", "y", "z", "plane"});
  const Vec3 normal = form < 3 ? unit_vector(static_cast<Axis>(form)) : vector_at(in.values({3}, "NX NY NZ"));
  out.mirror(normal, read_pivot(in));
}

void read_shear(Parser& in, Chain& out) {
  const auto axes = read_axes<2>(in, "xy");
  const double factor = in.values({1}, "K")[0];
  out.shear(axes[0], axes[1], factor, read_pivot(in));
}

Matrix read_file(Parser& in) {
  const std::string_view word = in.peek();
  const std::string path = in.path();
  if (in.files == FileAccess::kRefuse)
    in.throw_parse_error(word, "a server reads no files. Send the numbers, with 'matrix rows'");
  const std::string key = in.accept("key") ? in.path() : "";
  try {
    return read_matrix_file(path, key);
  } catch (const Error& error) {
    in.throw_parse_error(word, error.what());
  }
}

void read_matrix(Parser& in, Chain& out) {
  const std::size_t form = in.choice({"rows", "columns", "file"});
  const Matrix m =
      form == 2 ? read_file(in) : matrix_from(in.values({16, 12, 9}, "4x4, 3x4 or 3x3"), form == 1);
  out.matrix(m, in.accept("projective"));
}

void read_matrix2d(Parser& in, Chain& out) {
  const bool by_columns = in.choice({"rows", "columns"}) == 1;
  const Matrix m = matrix_from(in.values({9}, "3x3"), by_columns);
  out.matrix2d({vector_at(m[0]), vector_at(m[1]), vector_at(m[2])}, in.accept("projective"));
}

void read_look_at(Parser& in, Chain& out) {
  const auto n = in.values({9}, "the eye, the target and up");
  out.look_at(vector_at(n), vector_at(n, 3), vector_at(n, 6));
}

template <class CameraMatrix>
void read_projection(Parser& in, Chain& out) {
  out.then({CameraMatrix{read_volume(in), read_depth_range(in)}});
}

void read_perspective(Parser& in, Chain& out) {
  const auto n = in.numbers({4}, "FOVY ASPECT NEAR FAR", 0, 1);
  out.perspective(angle_of(n[0]), n[1].value, n[2].value, n[3].value, read_depth_range(in));
}

void read_viewport(Parser& in, Chain& out) {
  const auto n = in.values({4}, "X Y WIDTH HEIGHT");
  out.viewport(n[0], n[1], n[2], n[3]);
}

void read_pinhole(Parser& in, Chain& out) {
  const auto n = in.values({4}, "FX FY CX CY");
  out.pinhole(n[0], n[1], n[2], n[3]);
}

void read_camera(Parser& in, Chain& out) {
  in.choice({"rows"});
  const Matrix m = matrix_from(in.values({12}, "3x4"));
  out.camera({m[0], m[1], m[2]});
}

void read_up(Parser& in, Chain& out) {
  const auto from = static_cast<Axis>(in.choice({"y", "z"}) + 1);
  out.up(from, static_cast<Axis>(in.choice({"y", "z"}) + 1));
}

void read_inverse(Parser& in, Chain& out) {
  if (++in.nesting > kMaxNesting)
    in.throw_parse_error(in.peek(), fmt::format("more than {} levels of inverse", kMaxNesting));
  in.open();
  out.inverse(in.chain());
  in.close();
  --in.nesting;
}

void read_fit(Parser& in, Chain& out) {
  const bool sphere = in.choice({"cube", "sphere"}) == 1;
  out.then({step::Fit{sphere, in.values({1}, sphere ? "the radius" : "the side")[0]}});
}

struct StepSyntax {
  std::string_view name;
  std::string_view usage;
  void (*read)(Parser&, Chain&);
};

constexpr auto kStepSyntaxes = std::to_array<StepSyntax>({
    {"translate", "X Y Z", [](Parser& in, Chain& out) { out.translate(vector_at(in.values({3}, "X Y Z"))); }},
    {"scale", "S | X Y Z", read_scale},
    {"rotate", "x|y|z A | axis X Y Z A | euler|intrinsic xyz A B C | wxyz W X Y Z | xyzw X Y Z W",
     read_rotate},
    {"mirror", "x|y|z | plane NX NY NZ", read_mirror},
    {"shear", "xy K", read_shear},
    {"matrix", "rows|columns N... | file PATH", read_matrix},
    {"matrix2d", "rows|columns N...", read_matrix2d},
    {"from-frame", "O U V W", [](Parser& in, Chain& out) { out.from_frame(read_basis(in)); }},
    {"to-frame", "O U V W", [](Parser& in, Chain& out) { out.to_frame(read_basis(in)); }},
    {"look-at", "EYE TARGET UP", read_look_at},
    {"ortho", "L R B T N F", read_projection<step::Ortho>},
    {"frustum", "L R B T N F", read_projection<step::Frustum>},
    {"perspective", "FOVY ASPECT N F", read_perspective},
    {"viewport", "X Y W H", read_viewport},
    {"pinhole", "FX FY CX CY", read_pinhole},
    {"camera", "rows N...", read_camera},
    {"units", "mm m", [](Parser& in, Chain& out) { out.then({step::Units{read_unit(in), read_unit(in)}}); }},
    {"up", "y z", read_up},
    {"inverse", "( CHAIN )", read_inverse},
    {"center", "[centroid]",
     [](Parser& in, Chain& out) { out.center(in.accept("centroid") ? Middle::kCentroid : Middle::kCenter); }},
    {"fit", "cube S | sphere R", read_fit},
    {"ground", "x|y|z", [](Parser& in, Chain& out) { out.ground(read_axis(in)); }},
});

const StepSyntax* rule_for(std::string_view word) {
  const auto* rule = std::ranges::find(kStepSyntaxes, lower_case(word), &StepSyntax::name);
  return rule == kStepSyntaxes.end() ? nullptr : rule;
}

bool is_step(std::string_view word) { return rule_for(word) != nullptr; }

std::string unknown_step(std::string_view word) {
  if (parse_number(word))
    return fmt::format("unknown step {}; a matrix follows 'matrix rows', or is read by 'matrix file PATH'",
                       quote(word));
  std::vector<std::string_view> names;
  for (const StepSyntax& rule : kStepSyntaxes) {
    if (rule.name.starts_with(lower_case(word.substr(0, 3)))) {
      return fmt::format("unknown step {}; did you mean '{}'?", quote(word), rule.name);
    }
    names.push_back(rule.name);
  }
  return fmt::format("unknown step {}; expected one of {}", quote(word), fmt::join(names, ", "));
}

Chain Parser::chain() {
  Chain chain;
  while (next_step()) {
    const std::string_view name = word();
    const StepSyntax* rule = rule_for(name);
    name_step(++steps, rule != nullptr ? rule->name : "");
    if (rule == nullptr) throw_parse_error(name, unknown_step(name));
    if (steps > kMaxSteps) throw_parse_error(name, fmt::format("more than {} steps", kMaxSteps));
    rule->read(*this, chain);
    end_step();
    // Composition would find these too, but here the error can point into the text.
    try {
      if (nesting > 0 && chain.steps().back().measures())
        throw_error(Cause::kBadChain, "a measuring step has no inverse");
      matrix_of(chain.steps().back(),
                nesting % 2 == 0 ? MatrixDirection::kForward : MatrixDirection::kInverse);
    } catch (const Error& error) {
      throw_parse_error({name.begin(), peek().begin()}, error.what());
    }
  }
  return chain;
}

}  // namespace

std::string Chain::usage() {
  std::string text;
  for (const StepSyntax& rule : kStepSyntaxes) text += fmt::format("  {:<12} {}\n", rule.name, rule.usage);
  return text;
}

Chain Chain::parse(std::string_view text, FileAccess files) {
  if (text.size() > kMaxChainBytes)
    throw_error(Cause::kBadChain, "the chain is over {} bytes long", kMaxChainBytes);
  return Parser(without_byte_order_mark(text), files).chain();
}

}  // namespace vexform
