#pragma once

#include "vexform/client/formats/gltf/accessors.h"
#include "vexform/client/formats/gltf/nodes.h"

namespace vexform::formats::gltf {

struct Surface {
  Values positions;
  std::optional<Values> normals;
};

/// The primitive must have positions.
Surface read_surface(Accessors& accessors, const Json& primitive, bool with_normals);

/// 1 unless the node has EXT_mesh_gpu_instancing.
std::uint64_t count_instances(const Asset& asset, const Json& node);

/// What one node does to its mesh.
class Pose {
 public:
  /// The matrices of the joints of each skin that has been used.
  using Skins = std::map<std::size_t, std::vector<glm::dmat4>>;

  Pose(const Asset& asset, Accessors& accessors, const Hierarchy& hierarchy, Skins& skins, std::size_t node)
      : asset_(asset),
        accessors_(accessors),
        hierarchy_(hierarchy),
        skins_(skins),
        number_(node),
        node_(list(asset.json(), "nodes")[node]) {}

  /// With the morph weights and the skin. Nothing if there are neither.
  [[nodiscard]] std::optional<Surface> deform(const Json& primitive, const Surface& rest) const;

  /// For each instance, gives the way from that to the world, and whether its faces are turned over.
  void for_each_instance(const std::function<void(const Transform&, bool mirrored)>& visit) const;

 private:
  [[nodiscard]] std::vector<glm::dmat4> joints() const;
  void skin(const Json& primitive, const Surface& surface) const;

  const Asset& asset_;
  Accessors& accessors_;
  const Hierarchy& hierarchy_;
  Skins& skins_;
  std::size_t number_;
  const Json& node_;
};

}  // namespace vexform::formats::gltf
