#pragma once

#include "vexform/client/formats/document.h"

namespace vexform::formats::ply {

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options);
std::unique_ptr<Target> make_target();

}  // namespace vexform::formats::ply
