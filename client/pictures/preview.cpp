#include "vexform/client/pictures/preview.h"

#include <fmt/format.h>

#include <numeric>

#include "vexform/client/formats/model.h"
#include "vexform/client/pictures/shading.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::pictures {
namespace {

constexpr std::uint32_t kSide = 1280;  // Of a panel, before the picture is halved.
constexpr Colour kPaper = {250, 250, 248};
constexpr Colour kInk = {48, 52, 60};
constexpr Colour kRule = {200, 200, 200};
constexpr std::array<Colour, 3> kAxisColours = {{{214, 60, 50}, {40, 156, 70}, {50, 100, 220}}};

// From above, in front and to the right.
Chain looking(Axis up) {
  constexpr std::array<Vec3, 3> kGazes = {{{-0.42, -0.5, 0.76}, {-0.5, -0.42, -0.76}, {-0.5, 0.76, -0.42}}};
  return Chain().look_at({}, kGazes[static_cast<std::size_t>(up)], unit_vector(up));
}

Vec3 middle_of(const Bounds& b) {
  return {std::midpoint(b.min[0], b.max[0]), std::midpoint(b.min[1], b.max[1]),
          std::midpoint(b.min[2], b.max[2])};
}

Vec3 sides_of(const Bounds& b) { return {b.max[0] - b.min[0], b.max[1] - b.min[1], b.max[2] - b.min[2]}; }

// Brings the geometry to unit size about the origin, so that float32 depths resolve it wherever it was.
Chain framing(const Bounds& bounds, Axis up) {
  const Vec3 middle = middle_of(bounds);
  return Chain()
      .translate({-middle[0], -middle[1], -middle[2]})
      .scale(bounds.diagonal() > 0 ? 1 / bounds.diagonal() : 1)
      .then(looking(up))
      .center();
}

void draw_axes(Axis up, double left, Picture& picture) {
  constexpr double kLength = 110;
  const Matrix view = looking(up).compose().matrix();
  const Spot origin = {left + 170, kSide - 130};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto along = [&](double length) {
      return Spot{origin.x + (length * view[0][axis]), origin.y - (length * view[1][axis])};
    };
    picture.line(origin, along(kLength), 6, kAxisColours[axis]);
    const Spot label = along(kLength + 40);
    picture.write({label.x - 10, label.y - 16}, 4, {"XYZ"[axis]}, kAxisColours[axis]);
  }
}

void draw_captions(const std::string& title, const Panel& panel, double left, Picture& picture) {
  picture.write({left + 40, 36}, 6, title, kInk);
  const auto caption = [&](double line, const std::string& text, const Colour& colour) {
    picture.write({left + 400, kSide - 116 + (46 * line)}, 4, text, colour);
  };
  if (panel.bounds.empty()) {
    caption(1, "nothing to draw", kInk);
    return;
  }
  if (panel.backs > 0.005) caption(-1, "red: the backs of faces", kBackColour);
  const auto without_noise = [&](Vec3 values) {
    std::ranges::replace_if(
        values, [&](double v) { return std::abs(v) < 1e-9 * panel.bounds.diagonal(); }, 0);
    return values;
  };
  caption(0, fmt::format("size {:.4g}", fmt::join(without_noise(sides_of(panel.bounds)), " x ")), kInk);
  caption(1, fmt::format("min {:.6g}", fmt::join(without_noise(panel.bounds.min), ", ")), kInk);
}

// `positions` and `triangles` are what `buffer` holds.
Panel draw_panel(Resident& buffer, const std::byte* positions, std::span<const Triangle> triangles, Axis up,
                 std::size_t left, Picture& picture, const ExecutionContext& context) {
  Panel panel{buffer.measure({Transform()}, Centroid::kSkip, context)[0].bounds};
  if (panel.bounds.empty()) return panel;
  const PartMeasurement framed = buffer.measure({framing(panel.bounds, up)}, Centroid::kSkip, context)[0];
  const double half = std::max({framed.bounds.max[0], framed.bounds.max[1], 0.01}) * 1.4;
  const Chain camera =
      Chain().matrix(framed.transform.matrix()).ortho({-half, half, -half * 1.04, half * 0.96, -2, 2});

  std::vector<float> depth(std::size_t{kSide} * kSide);
  std::vector<std::int32_t> index(depth.size());
  const Exposure exposure = {
      {{kSide, kSide}, depth, index}, framed.transform.matrix(), 2 * half / kSide, left};
  buffer.draw({camera}, exposure.canvas, context);
  if (triangles.empty()) {
    shade_points(exposure, picture);
  } else {
    panel.backs = shade_faces(exposure, buffer.info().layout, positions, triangles, picture);
  }
  return panel;
}

}  // namespace

Previewed preview_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                       const std::filesystem::path& output, const PreviewOptions& options) {
  if (formats::extension_of(output) != ".png")
    throw_error(Cause::kBadArgument, "{}: a preview is .png", replace_control_characters(output.string()));
  formats::OutputFile file(output, options.existing, formats::get_derived_file_mode(input));
  const formats::Model model = formats::read_model(engine, input, options.primitive, options);
  const ExecutionContext context{.stop_token = options.stop};
  const auto before = model.lend_to(engine, context);
  const bool both = !chain.steps().empty();

  Picture picture({both ? 2 * kSide : kSide, kSide}, kPaper);
  Previewed previewed{
      model.description,
      before->info().backend,
      {draw_panel(*before, model.positions.data(), model.faces.triangles, options.up, 0, picture, context)}};
  if (both) {
    const auto [after, report] = before->transform(
        {chain}, {.divide = true, .allow_precision_loss = true, .position_type = Scalar::kFloat64}, context);
    const std::optional<Downloaded> held =
        model.faces.triangles.empty() ? std::nullopt : std::make_optional<Downloaded>(*after, context);
    previewed.panels.push_back(
        held ? draw_panel(*after, held->records.data(), held->triangles, options.up, kSide, picture, context)
             : draw_panel(*after, nullptr, {}, options.up, kSide, picture, context));
    previewed.panels.back().no_image = report.tally.no_image;
    picture.line({kSide, 0}, {kSide, kSide}, 2, kRule);
  }
  for (std::size_t i = 0; i < previewed.panels.size(); ++i) {
    const auto left = static_cast<double>(i * kSide);
    draw_axes(options.up, left, picture);
    draw_captions(std::array{both ? "before" : "", "after"}[i], previewed.panels[i], left, picture);
  }
  const Picture finished = picture.halved();
  write_png(file, finished.size(), finished.pixels());
  throw_if_cancelled(options.stop);
  file.commit();
  return previewed;
}

}  // namespace vexform::pictures
