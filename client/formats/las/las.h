#pragma once

#include "vexform/client/formats/document.h"

namespace vexform::formats::las {

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options);

}  // namespace vexform::formats::las
