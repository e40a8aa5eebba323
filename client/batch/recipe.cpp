#include "vexform/client/batch/recipe.h"

#include <fmt/format.h>
#include <openssl/sha.h>

namespace vexform::batch {
namespace {

std::string spell_transform(const Transform& transform) {
  std::string text;
  for (const Vec4& row : transform.matrix()) text += fmt::format("{};", fmt::join(row, " "));
  if (const auto& camera = transform.camera()) {
    text += fmt::format("camera {} {} {};", fmt::join(camera->depth, " "), camera->perspective,
                        static_cast<int>(camera->pixels));
    if (camera->volume) text += fmt::format("volume {} {};", camera->volume->near, camera->volume->far);
  }
  return text;
}

// Only what differs from the defaults, so that a new option leaves old reports as they are.
std::string digest(std::string text, const formats::ApplyOptions& options) {
  if (options.precision != formats::Precision::kAuto)
    text += options.precision == formats::Precision::kKeep ? "keep;" : "double;";
  if (options.divide) text += "divide;";
  if (options.arithmetic == Arithmetic::kFloat32) text += "float32;";
  if (options.read.bake) text += "bake;";
  if (options.read.keep_zeros) text += "zeros;";
  if (options.read.move_zeros) text += "move zeros;";
  if (options.read.version1_fields_only) text += "version 1 fields;";
  if (options.read.move_viewpoint) text += "viewpoint;";
  if (const formats::Crs& crs = options.read.crs; crs.choice != formats::Crs::kAuto)
    text += fmt::format("crs {} {};", static_cast<int>(crs.choice), crs.wkt);
  text += fmt::format("{}", fmt::join(options.read.crs.records, ""));
  if (!options.read.columns.empty()) text += fmt::format("columns {};", fmt::join(options.read.columns, ","));
  if (const auto& cull = options.cull) {
    text += fmt::format("cull {};", cull->in_view);
    if (cull->box)
      text += fmt::format("box {} {};", fmt::join(cull->box->min, " "), fmt::join(cull->box->max, " "));
    if (cull->image) text += fmt::format("image {} {};", cull->image->width, cull->image->height);
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), bytes.data());
  return fmt::format("{:02x}", fmt::join(std::span(bytes).first(16), ""));
}

}  // namespace

// Measuring steps are told apart by what they make of one odd shape, and by where in the chain they ask for
// it.
std::string recipe_for(const Chain& chain, const formats::ApplyOptions& options) {
  Measurement odd{{.points = 1, .bounds = {{-1.1, 0.23, -3.7}, {5.9, 1.31, 0.17}}, .radius_squared = 53}};
  for (std::size_t axis = 0; axis < 3; ++axis) odd.sums[axis].add(std::array{0.41, 0.67, -2.9}[axis]);
  std::string text;
  const Transform transform = chain.compose([&](const Transform& so_far, Centroid /*centroid*/) {
    text += spell_transform(so_far) + "measure;";
    return odd;
  });
  return digest(text + spell_transform(transform), options);
}

std::string recipe_for(const Transform& transform, const formats::ApplyOptions& options) {
  return digest(spell_transform(transform), options);
}

}  // namespace vexform::batch
