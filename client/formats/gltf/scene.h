#pragma once

#include "vexform/client/formats/gltf/accessors.h"
#include "vexform/client/formats/gltf/nodes.h"
#include "vexform/client/formats/mesh_vertex.h"

namespace vexform::formats::gltf {

/// The modes of a primitive that have faces.
enum Mode : std::uint8_t { kTriangles = 4, kStrip, kFan };

/// The default scene as a viewer shows it before any animation: each mesh wherever a node or an instance puts
/// it, with its default morph weights and its skin.
class Scene {
 public:
  Scene(const Asset& asset, const Hierarchy& hierarchy);

  /// Hands its vertices, in world space, and its faces to a pass that reads.
  void offer(Pass& pass) const;

  mutable std::uint64_t vertices = 0;  ///< At most, until it has been offered.
  std::uint64_t faces = 0;
  std::uint64_t placements = 0;  ///< Of primitives.
  MeshFeatures features;
  bool has_lines = false;
  bool has_tangents = false;

 private:
  // Primitives of a mesh that have the same vertices.
  using Group = std::vector<const Json*>;

  struct Mesh {
    std::vector<Group> groups;
    std::vector<std::size_t> nodes;
  };

  void count(const Mesh& mesh);

  const Asset& asset_;
  const Hierarchy& hierarchy_;
  std::map<std::size_t, Mesh> meshes_;
  std::map<std::size_t, std::size_t> users_;  // How many groups have each accessor for their positions.
};

}  // namespace vexform::formats::gltf
