#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "vexform/core/transform.h"

namespace vexform {

inline constexpr std::uint32_t kMaxImageSide = 32'768;
inline constexpr std::uint64_t kMaxImagePixels = 1 << 26;

/// A pixel's index is an int32.
inline constexpr std::uint64_t kMaxDrawn = (1U << 31) - 1;

struct ImageSize {
  std::uint32_t width = 0;
  std::uint32_t height = 0;

  [[nodiscard]] std::size_t pixels() const { return std::size_t{width} * height; }
};

/// Throws Cause::kBadArgument if the image is empty, or over the limits.
void check_image_size(const ImageSize& size);

/// What the z-buffer draws.
enum class Primitive : std::uint8_t {
  kAuto,  ///< Triangles if the buffer has any.
  kPoints,
};

/// The render target of the z-buffer: one image for each camera, top row first. An empty span skips that
/// output. The spans are in host memory, except in LocalEngine::enqueue_draw.
struct Canvas {
  ImageSize size;

  /// Along the view axis, in the units that the camera step receives.
  std::span<float> depth;

  /// Of the nearest point or triangle, or -1. Of equal float32 depths, the lowest index wins.
  std::span<std::int32_t> index;

  /// The depth of a pixel that shows nothing. By default, default_empty_depth.
  std::optional<float> empty;

  Primitive primitive = Primitive::kAuto;

  /// Throws Cause::kBadArgument unless `size` is valid and each span is empty or holds `camera_count` images.
  void check_capacity(std::size_t camera_count) const;

  /// Returns the images of one camera.
  [[nodiscard]] Canvas of_camera(std::size_t camera) const;
};

/// 0, or NaN if 0 is a depth that the camera can see.
float default_empty_depth(const Camera& camera);

/// How far a pixel's own corner lies before the coordinate that numbers it.
constexpr double pixel_shift(Pixels pixels) { return pixels == Pixels::kOpenCv ? 0.5 : 0; }

}  // namespace vexform
