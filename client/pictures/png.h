#pragma once

#include <array>
#include <span>

#include "vexform/client/formats/output_file.h"
#include "vexform/core/resident/depth_image.h"

namespace vexform::pictures {

using Colour = std::array<std::uint8_t, 3>;

/// Pixels are top row first.
void write_png(const formats::OutputFile& file, const ImageSize& size, std::span<const std::uint16_t> grey);
void write_png(const formats::OutputFile& file, const ImageSize& size, std::span<const Colour> colours);

}  // namespace vexform::pictures
