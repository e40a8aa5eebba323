#pragma once

#include <set>

#include "vexform/client/formats/document.h"

namespace vexform::formats::gltf {

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options);

/// Its buffers and images, by paths from its own. None if it cannot be read.
std::set<std::filesystem::path> files_named_in(const std::filesystem::path& path);

}  // namespace vexform::formats::gltf
