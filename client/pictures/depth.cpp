#include "vexform/client/pictures/depth.h"

#include "vexform/client/formats/model.h"
#include "vexform/client/formats/npy/header.h"
#include "vexform/client/pictures/png.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::pictures {
namespace {

constexpr double kHighestGrey = kHighest<std::uint16_t>;

void check_options(const std::filesystem::path& output, const DepthOptions& options) {
  check_image_size(options.size);
  const bool png = formats::extension_of(output) == ".png";
  if (!png && formats::extension_of(output) != ".npy")
    throw_error(Cause::kBadArgument, "{}: a depth image is .npy or .png",
                replace_control_characters(output.string()));
  if (options.index && (formats::extension_of(*options.index) != ".npy" ||
                        weakly_canonical(absolute(*options.index)) == weakly_canonical(absolute(output)))) {
    throw_error(Cause::kBadArgument, "{}: the index image is an .npy file of its own",
                replace_control_characters(options.index->string()));
  }
  if (options.scale && !png)
    throw_error(Cause::kBadArgument, "--depth-scale is for PNG; NPY holds the depths themselves");
  if (options.scale && !(std::isfinite(*options.scale) && *options.scale > 0))
    throw_error(Cause::kBadArgument, "--depth-scale must be a positive number");
  const double empty = options.empty.value_or(0);
  if (png && !(empty >= 0 && empty <= kHighestGrey && empty == std::trunc(empty)))
    throw_error(Cause::kBadArgument, "--empty for a PNG must be a whole number from 0 to {}", kHighestGrey);
  if (std::isfinite(empty) && std::abs(empty) >= kFloat32Limit)
    throw_error(Cause::kBadArgument, "--empty does not fit in a float32");
}

template <class T>
void write_npy(const formats::OutputFile& file, const ImageSize& size, Scalar type, std::span<T> pixels) {
  const std::string header = formats::npy::matrix_header({type}, size.height, size.width);
  file.write(0, std::as_bytes(std::span(header)));
  file.write(header.size(), std::as_bytes(pixels));
}

std::vector<std::uint16_t> to_grey(const Canvas& canvas, const Drawn& drawn, const DepthOptions& options) {
  const double scale = options.scale.value_or(kDefaultDepthScale);
  const double empty = options.empty.value_or(0);
  if (std::rint(drawn.farthest * scale) > kHighestGrey) {
    throw_error(Cause::kOverflow,
                "a depth of {} times {} overflows a 16-bit PNG. Lower --depth-scale, or write .npy",
                drawn.farthest, scale);
  }
  if (std::rint(drawn.nearest * scale) < 0)
    throw_error(Cause::kOverflow, "a PNG cannot hold the depth {}. Move the camera back, or write .npy",
                drawn.nearest);
  std::vector<std::uint16_t> grey(canvas.depth.size());
  for (std::size_t pixel = 0; pixel < grey.size(); ++pixel) {
    const double value = canvas.index[pixel] < 0 ? empty : std::rint(canvas.depth[pixel] * scale);
    if (value == empty && canvas.index[pixel] >= 0) {
      throw_error(
          Cause::kOverflow,
          "a depth of {} would be stored as {}, which marks an empty pixel. Change --depth-scale or --empty, "
          "or write .npy",
          canvas.depth[pixel], empty);
    }
    grey[pixel] = static_cast<std::uint16_t>(value);
  }
  return grey;
}

void count_covered(const Canvas& canvas, Drawn& drawn) {
  float nearest = std::numeric_limits<float>::infinity();
  float farthest = -nearest;
  for (std::size_t pixel = 0; pixel < canvas.index.size(); ++pixel) {
    if (canvas.index[pixel] < 0) continue;
    ++drawn.covered;
    nearest = std::min(nearest, canvas.depth[pixel]);
    farthest = std::max(farthest, canvas.depth[pixel]);
  }
  if (drawn.covered > 0) std::tie(drawn.nearest, drawn.farthest) = {nearest, farthest};
}

void number_by_face(const formats::Faces& faces, std::span<std::int32_t> indices) {
  if (faces.triangles.empty()) return;
  std::vector<std::int32_t> face_of;
  for (std::size_t face = 0; face < faces.splits.size(); ++face)
    face_of.insert(face_of.end(), faces.splits[face], static_cast<std::int32_t>(face));
  for (std::int32_t& index : indices) index = index < 0 ? index : face_of[index];
}

}  // namespace

Drawn depth_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                 const std::filesystem::path& output, const DepthOptions& options) {
  check_options(output, options);
  formats::OutputFile file(output, options.existing, formats::get_derived_file_mode(input));
  std::optional<formats::OutputFile> index_file;
  if (options.index)
    index_file.emplace(*options.index, options.existing, formats::get_derived_file_mode(input));
  const formats::Model model = formats::read_model(engine, input, options.primitive, options);

  const std::size_t pixels = options.size.pixels();
  const Buffer images = Buffer::on_host(pixels * (sizeof(float) + sizeof(std::int32_t)));
  const Canvas canvas = {.size = options.size,
                         .depth = {reinterpret_cast<float*>(images.data()), pixels},
                         .index = {reinterpret_cast<std::int32_t*>(images.data()) + pixels, pixels},
                         .empty = options.empty ? std::optional<float>(*options.empty) : std::nullopt};
  const ExecutionContext context{.stop_token = options.stop};
  Drawn drawn{model.description, model.faces.triangles.size(),
              model.lend_to(engine, context)->draw({chain}, canvas, context)};
  count_covered(canvas, drawn);

  if (formats::extension_of(output) == ".png") {
    write_png(file, options.size, to_grey(canvas, drawn, options));
  } else {
    write_npy(file, options.size, Scalar::kFloat32, canvas.depth);
  }
  if (index_file) {
    number_by_face(model.faces, canvas.index);
    write_npy(*index_file, options.size, Scalar::kInt32, canvas.index);
  }
  throw_if_cancelled(options.stop);
  if (index_file) index_file->commit();
  file.commit();
  return drawn;
}

}  // namespace vexform::pictures
