#include "vexform/client/formats/gltf/bake.h"

#include <fmt/format.h>

#include <set>

#include "vexform/client/formats/gltf/cameras.h"
#include "vexform/client/formats/gltf/oven.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

[[noreturn]] void refuse(std::string_view what) {
  throw_error(Cause::kBadData, "--bake cannot handle {}. Without --bake, the chain goes into new root nodes",
              what);
}

// Any extension may hold geometry or refer to a node's transform, unless it is known not to.
void check_extensions(const Asset& asset) {
  std::set<std::string> names;
  for (const char* kind : {"extensionsUsed", "extensionsRequired"}) {
    for (const Json& extension : list(asset.json(), kind)) {
      if (const auto name = extension.get<std::string>(); !is_extension_without_geometry(name))
        names.insert(replace_control_characters(name));
    }
  }
  if (!names.empty()) refuse(fmt::format("the extension {}", fmt::join(names, " or ")));
}

// Returns the number of vertices that baking one more copy of a mesh writes.
double count_copied_vertices(const Asset& asset, const Json& mesh) {
  double count = 0;
  for (const Json& primitive : list(mesh, "primitives")) {
    if (const Json& positions = member(member(primitive, "attributes"), "POSITION"); !positions.is_null()) {
      count += static_cast<double>(whole_member(asset.item("accessors", positions), "count")) *
               static_cast<double>(1 + list(primitive, "targets").size());
    }
  }
  return count;
}

// Its transform is to be cleared, so nothing but its mesh may depend on that.
void check_carrier(const Asset& asset, const Hierarchy& hierarchy, std::size_t number) {
  const Json& node = list(asset.json(), "nodes")[number];
  if (node.contains("camera"))
    refuse(fmt::format("{}, which has both a mesh and a camera", name_node(asset, number)));
  const Json& extensions = member(node, "extensions");
  for (auto item = extensions.begin(); item != extensions.end(); ++item) {
    if (!item.key().starts_with("KHR_node_") && !item.key().starts_with("KHR_xmp"))
      refuse(fmt::format("{}, which has both a mesh and {}", name_node(asset, number),
                         replace_control_characters(item.key())));
  }
  if (transform_of(hierarchy.worlds[number]).singular())
    refuse(fmt::format("{}, which is scaled to nothing", name_node(asset, number)));
}

// Whether each node has a mesh, or has one below it.
std::vector<bool> find_carriers(const Asset& asset, const Hierarchy& hierarchy) {
  const Json::array_t& nodes = list(asset.json(), "nodes");
  std::vector<bool> carries(nodes.size());
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const std::size_t node = hierarchy.order[i];
    if (nodes[node].contains("skin")) refuse(fmt::format("the skin of {}", name_node(asset, node)));
    if (!carries[node] && !nodes[node].contains("mesh")) continue;
    check_carrier(asset, hierarchy, node);
    carries[node] = carries[hierarchy.parents[node].value_or(node)] = true;
  }
  for (const Json& animation : list(asset.json(), "animations")) {
    for (const Json& channel : list(animation, "channels")) {
      const Json& target = member(channel, "target");
      if (!target.contains("node") || member(target, "path") == "weights") continue;
      if (const std::size_t node = asset.index_in("nodes", target.at("node")); carries[node])
        refuse(fmt::format("the animation that moves {}", name_node(asset, node)));
    }
  }
  return carries;
}

// Cameras, lights and markers keep their places, under new parents.
void strip_carriers(const Asset& asset, const Hierarchy& hierarchy, const std::vector<bool>& carries,
                    const glm::dmat4& chain, Json& json) {
  for (std::size_t node = 0; node < carries.size(); ++node) {
    if (!carries[node]) continue;
    for (const char* name : {"matrix", "translation", "rotation", "scale"}) json["nodes"][node].erase(name);
    std::array<std::vector<std::size_t>, 2> children;
    for (const Json& child : list(json["nodes"][node], "children"))
      children[carries[whole(child, "a child")] ? 1 : 0].push_back(whole(child, "a child"));
    if (children[0].empty()) continue;
    children[1].push_back(add_parent(json, children[0], chain * hierarchy.worlds[node]));
    json["nodes"][node]["children"] = children[1];
  }
  add_roots(asset, hierarchy, [&](std::size_t root) { return !carries[root]; }, chain, json);
}

// Gives each mesh one matrix, with copies for nodes that put it elsewhere.
std::vector<Transform> part_meshes(const Asset& asset, const Hierarchy& hierarchy, const Transform& chain,
                                   Json& json) {
  constexpr std::size_t kMaxCopiedPrimitives = 1 << 22;
  const Json::array_t& meshes = list(asset.json(), "meshes");
  std::vector<Transform> transforms(meshes.size(), chain);
  std::vector<std::map<Matrix, std::size_t>> copies(meshes.size());
  constexpr double kMaxCopiedVertices = 0x1p25;
  std::size_t primitives = 0;
  double copied_vertices = 0;
  for (const std::size_t node : hierarchy.order) {
    if (!json["nodes"][node].contains("mesh")) continue;
    const std::size_t mesh = asset.index_in("meshes", json["nodes"][node]["mesh"]);
    const Transform transform = transform_of(matrix_of(chain) * hierarchy.worlds[node]);
    const auto [copy, is_new] =
        copies[mesh].try_emplace(transform.matrix(), copies[mesh].empty() ? mesh : transforms.size());
    if (is_new && copy->second != mesh) {
      primitives += list(meshes[mesh], "primitives").size();
      if (primitives > kMaxCopiedPrimitives) refuse("so many copies of meshes");
      copied_vertices += count_copied_vertices(asset, meshes[mesh]);
      if (copied_vertices > kMaxCopiedVertices)
        refuse(fmt::format("instances whose copies have over {:.0f} vertices in all", kMaxCopiedVertices));
      json["meshes"].push_back(meshes[mesh]);
      transforms.emplace_back();
    }
    transforms[copy->second] = transform;
    json["nodes"][node]["mesh"] = copy->second;
  }
  return transforms;
}

}  // namespace

void bake(const Asset& asset, const Hierarchy& hierarchy, Pass& pass) {
  check_extensions(asset);
  const std::vector<bool> carries = find_carriers(asset, hierarchy);
  Json json = asset.json();
  const std::vector<Transform> transforms = part_meshes(asset, hierarchy, pass.transform(), json);
  strip_carriers(asset, hierarchy, carries, matrix_of(pass.transform()), json);
  adjust_cameras_and_lights(asset, hierarchy, pass, json);
  const bool scales =
      std::ranges::any_of(transforms, [](const Transform& one) { return one.kind() != Kind::kRigid; });
  if (scales && std::ranges::contains(list(json, "extensionsUsed"), "KHR_materials_volume"))
    pass.note("the materials' thicknessFactor, which is in the units of a mesh, was not scaled");
  Oven oven(asset, pass, json);
  oven.bake_meshes(transforms);
  asset.write(pass, std::move(json), oven.contents());
}

}  // namespace vexform::formats::gltf
