#pragma once

#include "vexform/client/formats/gltf/nodes.h"

namespace vexform::formats::gltf {

/// Writes the asset with its vertices in world space, transformed, and with no transform above any mesh.
/// Throws Cause::kBadData, naming what cannot be baked.
void bake(const Asset& asset, const Hierarchy& hierarchy, Pass& pass);

}  // namespace vexform::formats::gltf
