#include "vexform/client/formats/gltf/nodes.h"

#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>

#include <set>

#include "vexform/client/formats/decomposition.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

template <std::size_t kCount>
std::array<double, kCount> numbers_of(const Json& node, const char* name,
                                      const std::array<double, kCount>& absent) {
  if (!node.contains(name)) return absent;
  if (list(node, name).size() != kCount)
    throw_error(Cause::kBadData, "its {} does not have {} numbers", name, kCount);
  return node.at(name).get<std::array<double, kCount>>();
}

glm::dmat4 local_matrix(const Json& node) {
  if (!node.is_object()) throw_error(Cause::kBadData, "it is not an object");
  if (!node.contains("matrix"))
    return matrix_of(numbers_of<3>(node, "translation", {}), numbers_of<4>(node, "rotation", {0, 0, 0, 1}),
                     numbers_of<3>(node, "scale", {1, 1, 1}));
  const glm::dmat4 matrix = glm::make_mat4(numbers_of<16>(node, "matrix", {}).data());
  if (transpose(matrix)[3] != glm::dvec4(0, 0, 0, 1))
    throw_error(Cause::kBadData, "the last row of its matrix is not 0 0 0 1");
  return matrix;
}

bool is_invisible(const Json& node) {
  return member(member(member(node, "extensions"), "KHR_node_visibility"), "visible") == false;
}

bool is_square(const Linear& rows) {
  const glm::dmat3 linear = transpose(glm::make_mat3(std::bit_cast<std::array<double, 9>>(rows).data()));
  for (int axis = 0; axis < 3; ++axis) {
    const glm::dvec3 next = linear[(axis + 1) % 3];
    if (!(std::abs(dot(linear[axis], next)) < 1e-14 * length(linear[axis]) * length(next))) return false;
  }
  return true;
}

// For a map whose columns are at right angles. A mirror goes on the axis that it turns most.
Decomposition without_shear(const Transform& transform) {
  Decomposition parts{linear_part(transform)};
  Rotation& rows = parts.outer;
  for (std::size_t axis = 0; axis < 3; ++axis)
    parts.scales[axis] = std::hypot(rows[0][axis], rows[1][axis], rows[2][axis]);
  const int turned =
      std::ranges::min({0, 1, 2}, {}, [&](int axis) { return rows[axis][axis] / parts.scales[axis]; });
  if (transform.mirrors()) parts.scales[turned] *= -1;
  for (Vec3& row : rows) std::ranges::transform(row, parts.scales, row.begin(), std::divides());
  return parts;
}

Json rotation_of(const Rotation& rows) {
  const Vec4 q = quaternion_of(rows);
  return {q[1], q[2], q[3], q[0]};
}

std::size_t add_node(Json& json, Json node, const std::vector<std::size_t>& children) {
  node["name"] = fmt::format("vexform {}", json["nodes"].size());
  node["children"] = children;
  json["nodes"].push_back(std::move(node));
  return json["nodes"].size() - 1;
}

// A skin is moved by its joints, which a careless writer leaves out of the scene.
std::set<std::size_t> roots_in_use(const Asset& asset, const Hierarchy& hierarchy) {
  std::vector<std::size_t> roots(hierarchy.order.size());
  for (const std::size_t node : hierarchy.order)
    roots[node] = hierarchy.parents[node] ? roots[hierarchy.parents[node].value_or(0)] : node;
  if (list(asset.json(), "scenes").empty()) return {roots.begin(), roots.end()};
  std::set<std::size_t> used;
  for (const Json& skin : list(asset.json(), "skins")) {
    for (const Json& joint : list(skin, "joints")) used.insert(roots[asset.index_in("nodes", joint)]);
  }
  return used;
}

}  // namespace

glm::dmat4 matrix_of(const Transform& transform) {
  return transpose(glm::make_mat4(std::bit_cast<std::array<double, 16>>(transform.matrix()).data()));
}

Transform transform_of(const glm::dmat4& matrix) {
  Matrix rows;
  for (int r = 0; r < 4; ++r) rows[r] = {matrix[0][r], matrix[1][r], matrix[2][r], matrix[3][r]};
  if (!std::ranges::all_of(std::bit_cast<std::array<double, 16>>(rows),
                           [](double entry) { return std::isfinite(entry); }))
    throw_error(Cause::kBadData, "the transforms of its nodes overflow");
  return Transform(rows);
}

glm::dmat4 matrix_of(const Vec3& translation, const Vec4& rotation, const Vec3& scale) {
  glm::dmat4 matrix = mat4_cast(normalize(glm::dquat(rotation[3], rotation[0], rotation[1], rotation[2])));
  for (int axis = 0; axis < 3; ++axis) matrix[axis] *= scale[axis];
  matrix[3] = {translation[0], translation[1], translation[2], 1};
  return matrix;
}

void Hierarchy::check_is_root(const Asset& asset, std::size_t node) const {
  if (parents[node])
    throw_error(Cause::kBadData, "{} is a scene's root, and has a parent", name_node(asset, node));
}

Hierarchy::Hierarchy(const Asset& asset) {
  const Json::array_t& nodes = list(asset.json(), "nodes");
  const bool has_scenes = !list(asset.json(), "scenes").empty();
  has_invisible_nodes = std::ranges::any_of(nodes, is_invisible);
  parents.resize(nodes.size());
  worlds.resize(nodes.size());
  shown.resize(nodes.size(), !has_scenes);
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const Json& index : list(nodes[node], "children")) {
      const std::size_t child = asset.index_in("nodes", index);
      if (std::exchange(parents[child], node))
        throw_error(Cause::kBadData, "{} has two parents", name_node(asset, child));
    }
  }
  for (const Json& scene : list(asset.json(), "scenes")) {
    for (const Json& index : list(scene, "nodes")) {
      const std::size_t root = asset.index_in("nodes", index);
      check_is_root(asset, root);
      if (&scene == &asset.item("scenes", asset.json().value("scene", Json(0)))) shown[root] = true;
    }
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (!parents[node]) order.push_back(node);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    const std::size_t node = order[next];
    worlds[node] = with_error_context(name_node(asset, node), [&] { return local_matrix(nodes[node]); });
    if (const std::optional<std::size_t> parent = parents[node]) {
      worlds[node] = worlds[*parent] * worlds[node];
      shown[node] = shown[*parent];
    }
    if (is_invisible(nodes[node])) shown[node] = false;
    for (const Json& child : list(nodes[node], "children")) order.push_back(whole(child, "a child"));
  }
  if (order.size() < nodes.size()) throw_error(Cause::kBadData, "some of its nodes are their own ancestors");
}

// As translation, rotation and scale, since validators refuse a large matrix that float32 cannot take apart.
std::size_t add_parent(Json& json, const std::vector<std::size_t>& children, const glm::dmat4& matrix) {
  const Transform transform = transform_of(matrix);
  const bool shears = !is_square(linear_part(transform));
  const auto [outer, scales, inner] = shears ? decompose(linear_part(transform)) : without_shear(transform);
  Json node = Json::object();
  if (matrix[3] != glm::dvec4(0, 0, 0, 1)) node["translation"] = {matrix[3][0], matrix[3][1], matrix[3][2]};
  if (outer != linear_part({})) node["rotation"] = rotation_of(outer);
  if (scales != Vec3{1, 1, 1}) node["scale"] = scales;
  return add_node(
      json, std::move(node),
      shears ? std::vector{add_node(json, {{"rotation", rotation_of(inner)}}, children)} : children);
}

// A node may be in several scenes, but has one parent. So roots share one only if they share all their
// scenes.
void add_roots(const Asset& asset, const Hierarchy& hierarchy, const std::function<bool(std::size_t)>& chosen,
               const glm::dmat4& matrix, Json& json) {
  const Json::array_t& scenes = list(asset.json(), "scenes");
  std::map<std::size_t, std::set<std::size_t>> scenes_of;
  for (const std::size_t root : roots_in_use(asset, hierarchy)) scenes_of[root];
  for (std::size_t scene = 0; scene < scenes.size(); ++scene) {
    for (const Json& root : list(scenes[scene], "nodes")) scenes_of[whole(root, "a root")].insert(scene);
  }
  std::map<std::set<std::size_t>, std::vector<std::size_t>> groups;
  for (const auto& [root, its_scenes] : scenes_of) {
    if (chosen(root)) groups[its_scenes].push_back(root);
  }
  for (std::size_t scene = 0; scene < scenes.size(); ++scene) {
    if (list(scenes[scene], "nodes").empty()) continue;
    std::erase_if(json["scenes"][scene]["nodes"].get_ref<Json::array_t&>(),
                  [&](const Json& root) { return chosen(whole(root, "a root")); });
  }
  for (const auto& [their_scenes, roots] : groups) {
    const std::size_t parent = add_parent(json, roots, matrix);
    for (const std::size_t scene : their_scenes) json["scenes"][scene]["nodes"].push_back(parent);
  }
}

std::string name_node(const Asset& asset, std::size_t node) {
  const Json& name = member(list(asset.json(), "nodes")[node], "name");
  return fmt::format("node {}{}", node,
                     name.is_string() ? fmt::format(" ({})", quote(name.get<std::string>())) : "");
}

}  // namespace vexform::formats::gltf
