#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace vexform::formats::gltf {

/// The bytes that a `data:` URI holds. Nothing for any other.
std::optional<std::string> data_in(std::string_view uri);

std::string data_uri(std::string_view bytes);

/// The path that a relative URI spells. Nothing if it has a scheme, or is absolute.
std::optional<std::filesystem::path> path_in(std::string_view uri);

}  // namespace vexform::formats::gltf
