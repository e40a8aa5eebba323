#pragma once

#include "vexform/client/formats/document.h"
#include "vexform/client/formats/json.h"
#include "vexform/core/transform.h"
#include "vexform/core/transform_stats.h"

// Results as the command prints them.

namespace vexform::cli {

using formats::Json;

std::string text_of(const Transform& transform);
std::string text_of(const Vec3& point);
std::string count_of(const formats::Description& file);

}  // namespace vexform::cli
