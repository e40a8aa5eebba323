#include "vexform/kernels/common/cull_params.h"

#include <glm/gtc/matrix_access.hpp>

#include <algorithm>

#include "vexform/core/chain/chain.h"
#include "vexform/core/error.h"
#include "vexform/core/extended_matrix.h"

namespace vexform {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();
constexpr std::string_view kCameraSteps = "ortho, frustum, perspective, pinhole or camera";

void check_not_warped(const Camera& camera) {
  if (camera.warped)
    throw_error(Cause::kBadChain,
                "a projective step comes before the camera, so the points have no view depth");
}

// Depth can be interpolated across a triangle, and clipped by, only if w is in proportion to it.
bool w_follows_depth(const Transform& transform, const Camera& camera) {
  if (!camera.perspective) return !transform.projective();
  const Vec4& w = transform.matrix()[3];
  const auto length = [](const Vec4& row) { return std::hypot(std::hypot(row[0], row[1]), row[2], row[3]); };
  const double size = length(w);
  const double ratio = size / length(camera.depth);
  return std::ranges::equal(w, camera.depth,
                            [&](double a, double b) { return std::abs(a - (ratio * b)) <= 1e-9 * size; });
}

// Those that a float32 can hold and tell from an empty pixel's.
ClosedInterval compute_depth_range(const Camera& camera) {
  using Single = std::numeric_limits<float>;
  ClosedInterval depth_range = {camera.perspective ? Single::min() : Single::lowest(), Single::max()};
  if (camera.volume)
    depth_range = {std::max(depth_range.min, camera.volume->near),
                   std::min(depth_range.max, camera.volume->far)};
  return depth_range;
}

Matrix to_pixels(const Transform& transform, const Camera& camera, const ImageSize& size) {
  if (camera.pixels != Pixels::kNone) return transform.matrix();
  const Transform viewport = Chain().viewport(0, 0, size.width, size.height).compose();
  return narrow(product(widen(viewport.matrix()), widen(transform.matrix())));
}

// Around the images of the volume's corners. A corner is where three faces meet, which is a row of
// cofactors. Everything, if there is no volume, or the chain has flattened it.
Bounds compute_view_window(const Matrix& matrix, const Camera& camera) {
  constexpr Bounds kEverything = {{-kLargest, -kLargest}, {kLargest, kLargest}};
  if (!camera.volume) return kEverything;
  const Volume& volume = *camera.volume;
  Bounds window;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    Vec4 end = camera.depth;
    end[3] -= corner < 4 ? volume.near : volume.far;
    const Matrix faces = {volume.sides[corner % 2], volume.sides[2 + (corner / 2 % 2)], end, Vec4{}};
    const auto image = widen(matrix) * glm::row(cofactors(widen(faces)), 3);
    const Vec3 pixel = {static_cast<double>(image.x / image.w), static_cast<double>(image.y / image.w), 0};
    if (!std::isfinite(pixel[0] + pixel[1])) return kEverything;
    window.merge({pixel, pixel});
  }
  return window;
}

// The x or y, from `window`, of the points that land in an image. A pixel holds its lower edge and not its
// upper one, but a face of the view volume counts as inside, even where it is the edge of the image.
ClosedInterval compute_visible_interval(std::uint32_t side, double shift, const Bounds& window,
                                        std::size_t axis) {
  constexpr double kRounding = 1e-9;
  ClosedInterval limits = {-shift, std::nextafter(side - shift, 0.0)};
  if (window.min[axis] >= limits.min - kRounding) limits.min = window.min[axis] - kRounding;
  if (window.max[axis] <= limits.max + kRounding) limits.max = window.max[axis] + kRounding;
  return limits;
}

}  // namespace

CullParams::CullParams(const Transform& chain, const Region& region)
    : transform(make_transform_params(chain)) {
  const Bounds bounds =
      region.box.value_or(Bounds{{-kLargest, -kLargest, -kLargest}, {kLargest, kLargest, kLargest}});
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!(bounds.min[axis] <= bounds.max[axis])) {
      throw_error(Cause::kBadArgument, "the box runs from {} to {} in {}; its least corner comes first",
                  bounds.min[axis], bounds.max[axis], "xyz"[axis]);
    }
    box[axis] = {std::max(bounds.min[axis], -kLargest), std::min(bounds.max[axis], kLargest)};
  }
  if (!region.in_view && !region.image) return;
  const std::optional<Camera>& camera = chain.camera();
  if (!camera)
    throw_error(Cause::kBadChain, "there is no view volume without a camera step: {}", kCameraSteps);
  if (camera->volume) {
    check_not_warped(*camera);
    has_volume = true;
    sides = camera->volume->sides;
    depth = camera->depth;
    depth_range = {camera->volume->near, camera->volume->far};
  }
  if (!region.image) return;
  check_image_size(*region.image);
  if (camera->pixels == Pixels::kNone) return;  // The volume fills the image.
  const Bounds window = compute_view_window(chain.matrix(), *camera);
  for (const auto& [axis, side] : {std::pair(0, region.image->width), {1, region.image->height}}) {
    const ClosedInterval limits = compute_visible_interval(side, pixel_shift(camera->pixels), window, axis);
    box[axis] = {std::max(box[axis].min, limits.min), std::min(box[axis].max, limits.max)};
  }
}

ProjectionParams::ProjectionParams(const Transform& transform, const Canvas& canvas)
    : pixel_count(canvas.size.pixels()) {
  const std::optional<Camera>& camera = transform.camera();
  if (!camera) throw_error(Cause::kBadChain, "a depth image needs a camera step: {}", kCameraSteps);
  check_not_warped(*camera);
  if (!w_follows_depth(transform, *camera))
    throw_error(Cause::kBadChain, "a projective step follows the camera, or the chain is singular");
  const Matrix matrix = to_pixels(transform, *camera, canvas.size);
  x = matrix[0];
  y = matrix[1];
  w = matrix[3];
  depth = camera->depth;
  depth_range = compute_depth_range(*camera);
  shift = pixel_shift(camera->pixels);
  background_depth = canvas.empty.value_or(default_empty_depth(*camera));

  const double width = canvas.size.width;
  columns = {0, width - 1};
  rows = {0, canvas.size.height - 1.0};
  const bool downwards = camera->pixels == Pixels::kOpenCv;
  origin = downwards ? 0 : rows.max * width;
  row_stride = downwards ? width : -width;
  const Bounds window = compute_view_window(matrix, *camera);
  visible_x = compute_visible_interval(canvas.size.width, shift, window, 0);
  visible_y = compute_visible_interval(canvas.size.height, shift, window, 1);
  const double center = 0.5 - shift;
  for (const auto& [axis, limits] : {std::pair(0, &columns), {1, &rows}}) {
    *limits = {std::max(limits->min, std::ceil(window.min[axis] - center)),
               std::min(limits->max, std::floor(window.max[axis] - center))};
  }
  if (columns.min > columns.max || rows.min > rows.max) visible_x = {1, 0};
}

}  // namespace vexform
