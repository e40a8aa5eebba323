#pragma once

#include <string>
#include <vector>

#include "vexform/core/chain/chain.h"
#include "vexform/core/resident/depth_image.h"

// The values of options, as people type them. Errors name the option.

namespace vexform::cli {

/// Each is a chain, or @ and the file that holds one.
Chain read_chain(const std::vector<std::string>& texts);

/// 2000000, 2e6, 2M or 500k.
std::uint64_t read_count(std::string_view option, std::string_view text);

/// 1920x1080.
ImageSize read_size(std::string_view text);

/// The least corner and then the greatest: six numbers, which may be infinite.
Bounds read_box(std::string_view text);

/// NaN and infinity included.
double read_number(std::string_view option, std::string_view text);

}  // namespace vexform::cli
