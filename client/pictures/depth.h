#pragma once

#include "vexform/client/formats/files.h"

namespace vexform::pictures {

inline constexpr double kDefaultDepthScale = 1000;

struct DepthOptions : formats::FileOptions {
  ImageSize size;
  formats::Existing existing = formats::Existing::kRefuse;
  Primitive primitive = Primitive::kAuto;

  /// What a pixel that shows nothing holds, as it is stored. By default 0, or in an NPY file NaN if 0 is
  /// a depth that the camera can see.
  std::optional<double> empty;

  /// A PNG holds depths times this, rounded.
  std::optional<double> scale;

  /// An NPY file for the int32 number of each pixel's point or face, or -1.
  std::optional<std::filesystem::path> index;
};

struct Drawn {
  formats::Description input;
  std::uint64_t triangles = 0;
  Backend backend = Backend::kAuto;
  std::uint64_t covered = 0;  ///< Pixels that show something.
  float nearest = 0;          ///< Of their depths.
  float farthest = 0;
};

/// Writes the depth image of `input` as float32 NPY or 16-bit PNG, by the extension of `output`.
/// A depth that a PNG cannot hold, or tell from an empty pixel, throws Cause::kOverflow.
Drawn depth_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                 const std::filesystem::path& output, const DepthOptions& options);

}  // namespace vexform::pictures
