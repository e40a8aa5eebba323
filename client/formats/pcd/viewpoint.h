#pragma once

#include "vexform/client/formats/pass.h"

namespace vexform::formats::pcd {

/// The words of a VIEWPOINT, tx ty tz qw qx qy qz, after the pass's transform. None stand for the origin.
std::string moved_viewpoint(std::span<const std::string_view> words, const Pass& pass);

}  // namespace vexform::formats::pcd
