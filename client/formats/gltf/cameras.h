#pragma once

#include "vexform/client/formats/gltf/nodes.h"

namespace vexform::formats::gltf {

/// Applies the transform of `pass` to what a node's matrix does not carry: the distances of cameras and
/// lights, and the handedness of a camera. `json` is the output.
void adjust_cameras_and_lights(const Asset& asset, const Hierarchy& hierarchy, Pass& pass, Json& json);

}  // namespace vexform::formats::gltf
