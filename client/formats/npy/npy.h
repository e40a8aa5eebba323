#pragma once

#include "vexform/client/formats/document.h"

namespace vexform::formats::npy {

/// NumPy arrays of plain numbers whose last axis is a vertex, in either order and byte order.
std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options);

}  // namespace vexform::formats::npy
