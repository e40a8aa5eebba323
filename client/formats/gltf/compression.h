#pragma once

#include "vexform/client/formats/gltf/accessors.h"

namespace vexform::formats::gltf {

/// The bytes of a view, from its meshopt extension and the bytes that that names.
Buffer decode_meshopt(const Json& extension, const Buffer& packed);

Accessors::Decoded decode_draco(const Buffer& packed);

}  // namespace vexform::formats::gltf
