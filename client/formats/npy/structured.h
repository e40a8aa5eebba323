#pragma once

#include "vexform/client/formats/npy/header.h"

namespace vexform::formats::npy {

/// An array whose elements are records of named fields.
std::unique_ptr<Document> open_structured(Header header, const ReadOptions& options);

}  // namespace vexform::formats::npy
