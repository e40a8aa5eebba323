#pragma once

#include <glm/mat4x4.hpp>

#include "vexform/client/formats/gltf/asset.h"

namespace vexform::formats::gltf {

glm::dmat4 matrix_of(const Transform& transform);
Transform transform_of(const glm::dmat4& matrix);

/// `rotation` is x, y, z, w, of any length.
glm::dmat4 matrix_of(const Vec3& translation, const Vec4& rotation, const Vec3& scale);

/// An asset's nodes, at rest. Throws unless they form trees.
struct Hierarchy {
  explicit Hierarchy(const Asset& asset);

  std::vector<std::size_t> order;  ///< Parents first.
  std::vector<std::optional<std::size_t>> parents;
  std::vector<glm::dmat4> worlds;

  /// The visible nodes of the default scene, or all visible nodes if there is no scene.
  std::vector<bool> shown;
  bool has_invisible_nodes = false;

 private:
  void check_is_root(const Asset& asset, std::size_t node) const;
};

/// Adds a parent for those nodes that applies an affine matrix, and returns its number. A node cannot shear,
/// so that takes two.
std::size_t add_parent(Json& json, const std::vector<std::size_t>& children, const glm::dmat4& matrix);

/// Does so for the roots that are `chosen`, in every scene.
void add_roots(const Asset& asset, const Hierarchy& hierarchy,
               const std::function<bool(std::size_t node)>& chosen, const glm::dmat4& matrix, Json& json);

/// For a message: "node 3 ('Wheel')".
std::string name_node(const Asset& asset, std::size_t node);

}  // namespace vexform::formats::gltf
