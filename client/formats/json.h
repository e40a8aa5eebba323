#pragma once

#include <nlohmann/json.hpp>

#include "vexform/client/formats/files.h"

// Results, as the command prints them, Python returns them and a batch's report keeps them.

namespace vexform::formats {

using Json = nlohmann::ordered_json;

/// Null if they are empty.
Json json_of(const Bounds& bounds);
Json json_of(const Transform& transform);
Json json_of(const Stages& seconds);
Json json_of(const Applied& applied);
Json json_of(const Surveyed& surveyed);
Json json_of(const Capabilities& capabilities);

/// With no line end. A file's name need not be UTF-8, and what is not is replaced.
std::string line_of(const Json& json);

}  // namespace vexform::formats
