#pragma once

#include "vexform/client/formats/document.h"

namespace vexform::formats::stl {

inline constexpr std::size_t kFacetBytes = 50;

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options);
std::unique_ptr<Target> make_target();

}  // namespace vexform::formats::stl
