#include "vexform/client/formats/gltf/scene.h"

#include "vexform/client/formats/gltf/pose.h"

namespace vexform::formats::gltf {
namespace {

// Instancing lets a small file stand for any number.
constexpr double kMaxVertices = 0x1p34;
constexpr double kMaxPlacements = 0x1p25;

std::uint64_t count_of(const Asset& asset, const Json& accessor) {
  return whole_member(asset.item("accessors", accessor), "count");
}

const Json& attribute_of(const Json& primitive, std::string_view name) {
  return member(member(primitive, "attributes"), name);
}

void check_is_readable(const Asset& asset, const Json& positions) {
  if (!asset.item("accessors", positions).contains("bufferView") && !asset.unknown_extension().empty())
    throw_error(Cause::kBadData, "its vertices need the extension {}, which is not supported",
                asset.unknown_extension());
}

// Draco gives triangles, whatever the mode.
std::uint64_t mode_of(const Json& primitive) {
  const std::uint64_t mode = whole_member(primitive, "mode", kTriangles);
  if (mode > kFan) throw_error(Cause::kBadData, "a primitive's mode is {}", mode);
  return mode == kStrip && member(primitive, "extensions").contains("KHR_draco_mesh_compression")
             ? std::uint64_t{kTriangles}
             : mode;
}

void add_faces(std::span<const std::uint32_t> indices, std::uint64_t mode, Faces& faces) {
  for (std::size_t i = 2; mode >= kTriangles && i < indices.size(); i += mode == kTriangles ? 3 : 1) {
    Triangle corners = {indices[mode == kFan ? 0 : i - 2], indices[i - 1], indices[i]};
    if (mode == kStrip && i % 2 == 1) std::swap(corners[0], corners[1]);
    faces.add(3, [&](std::size_t corner) { return corners[corner]; });
  }
}

// glTF's vertex colors are linear, and those of the other formats are sRGB.
double encode_srgb(double linear) {
  return linear <= 0.0031308 ? 12.92 * linear : (1.055 * std::pow(linear, 1 / 2.4)) - 0.055;
}

// The primitives of one group, wherever they are put.
class Placer {
 public:
  /// `borrows` says that others use its positions too, so that only those that it indexes are its own.
  Placer(Pass& pass, Accessors& accessors, std::span<const Json* const> group, const MeshFeatures& features,
         bool borrows)
      : pass_(pass), features_(features), rest_(read_surface(accessors, *group[0], pass.wants_columns())) {
    const std::uint64_t count = rest_.positions.count;
    if (borrows) own_.emplace();
    for (const Json* primitive : group) {
      if (!pass.wants_faces() && pass.positions_only() && !borrows) break;
      const std::vector<std::uint32_t> indices = accessors.indices(*primitive, count);
      if (pass.wants_faces()) add_faces(indices, mode_of(*primitive), faces_);
      if (own_) own_->insert(own_->end(), indices.begin(), indices.end());
    }
    if (own_) renumber(*own_);
    if (!pass.wants_vertices() || !pass.wants_columns()) return;
    whole_.resize(own_ ? own_->size() : count);
    if (auto texture = accessors.attribute(*group[0], "TEXCOORD_0"))
      dress_with_texture(picked(std::move(*texture).expect("TEXCOORD_0", 2, count)));
    if (auto colours = accessors.attribute(*group[0], "COLOR_0")) {
      const std::size_t channels = colours->components == 4 ? 4 : 3;
      dress_with_colours(picked(std::move(*colours).expect("COLOR_0", channels, count)));
    }
  }

  [[nodiscard]] const Surface& rest() const { return rest_; }

  void place(const Surface& surface, const Transform& world, bool mirrored, std::uint64_t& first) {
    if (pass_.wants_vertices() && !own_) offer_vertices(surface, world);
    if (pass_.wants_vertices() && own_)
      offer_vertices({surface.positions.pick(*own_),
                      surface.normals ? std::optional(surface.normals->pick(*own_)) : std::nullopt},
                     world);
    Faces faces = faces_;
    for (Triangle& triangle : faces.triangles) {
      for (std::uint32_t& corner : triangle) corner += first;
    }
    if (mirrored) faces.turn_over();
    pass_.offer(std::move(faces));
    first += own_ ? own_->size() : surface.positions.count;
  }

 private:
  void renumber(std::vector<std::uint32_t>& own) {
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    for (Triangle& triangle : faces_.triangles) {
      for (std::uint32_t& corner : triangle) corner = std::ranges::lower_bound(own, corner) - own.begin();
    }
  }

  [[nodiscard]] Values picked(Values values) const { return own_ ? values.pick(*own_) : std::move(values); }

  void dress_with_texture(const Values& texture) {
    for (std::size_t v = 0; v < whole_.size(); ++v)
      whole_[v].texture = {static_cast<float>(texture.at(v, 0)), static_cast<float>(1 - texture.at(v, 1))};
  }

  void dress_with_colours(const Values& colours) {
    for (std::size_t v = 0; v < whole_.size(); ++v) {
      for (std::size_t c = 0; c < colours.components; ++c)
        whole_[v].colour[c] = colour_byte(c < 3 ? encode_srgb(colours.at(v, c)) : colours.at(v, c));
    }
  }

  void offer_vertices(const Surface& surface, const Transform& world) {
    const Values& positions = surface.positions;
    const bool all = pass_.wants_columns();
    if (!all && placed_.size == 0) placed_ = Buffer::on_host(positions.count * sizeof(Vec3));
    std::vector<std::uint32_t> strides = {static_cast<std::uint32_t>(positions.stride)};
    std::vector<Attribute> attributes = {{.input = AttributeStorage::adjacent(positions.encoding),
                                          .output = AttributeStorage::adjacent({Scalar::kFloat64})}};
    Chunk chunk(positions.count, positions.bytes.data(),
                all ? static_cast<void*>(whole_.data()) : placed_.data());
    if (surface.normals) {
      strides.push_back(surface.normals->stride);
      attributes.push_back(
          {.role = Role::kNormal,
           .input = AttributeStorage::adjacent(surface.normals->encoding, {1, 0}),
           .output = AttributeStorage::adjacent({Scalar::kFloat32}, {0, offsetof(MeshVertex, normal)})});
      chunk.inputs[1] = surface.normals->bytes.data();
    }
    const Layout layout(strides, {static_cast<std::uint32_t>(all ? sizeof(MeshVertex) : sizeof(Vec3))},
                        attributes);
    pass_.setup().engine.transform(world, layout, chunk, {.allow_precision_loss = true},
                                   pass_.setup().make_context());
    all ? offer_mesh(pass_, whole_, features_)
        : pass_.offer(Layout::packed(Role::kXyz, Scalar::kFloat64), {positions.count, placed_.data()});
  }

  Pass& pass_;
  const MeshFeatures& features_;
  Surface rest_;
  std::optional<std::vector<std::uint32_t>> own_;
  Faces faces_;
  std::vector<MeshVertex> whole_;
  Buffer placed_;
};

}  // namespace

Scene::Scene(const Asset& asset, const Hierarchy& hierarchy) : asset_(asset), hierarchy_(hierarchy) {
  const Json::array_t& nodes = list(asset.json(), "nodes");
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (hierarchy.shown[node] && nodes[node].contains("mesh"))
      meshes_[asset.index_in("meshes", nodes[node].at("mesh"))].nodes.push_back(node);
  }
  // A file with no nodes is a library of meshes, each of which is shown once.
  for (std::size_t index = 0; nodes.empty() && index < list(asset.json(), "meshes").size(); ++index)
    meshes_[index];
  for (auto& [number, mesh] : meshes_) {
    std::map<std::string, std::size_t> group_of;
    for (const Json& primitive : list(list(asset.json(), "meshes")[number], "primitives")) {
      if (attribute_of(primitive, "POSITION").is_null()) continue;
      const Json vertices = {primitive.at("attributes"), member(primitive, "targets"),
                             member(member(primitive, "extensions"), "KHR_draco_mesh_compression")};
      const auto [group, is_new] = group_of.try_emplace(vertices.dump(), mesh.groups.size());
      (is_new ? mesh.groups.emplace_back() : mesh.groups[group->second]).push_back(&primitive);
    }
    count(mesh);
  }
}

void Scene::count(const Mesh& mesh) {
  double copies = mesh.nodes.empty() ? 1 : 0;
  for (const std::size_t node : mesh.nodes)
    copies += static_cast<double>(count_instances(asset_, list(asset_.json(), "nodes")[node]));
  const auto add = [&](std::uint64_t& total, std::uint64_t each) {
    total = static_cast<std::uint64_t>(
        std::min(static_cast<double>(total) + (copies * static_cast<double>(each)), 0x1p62));
  };
  for (const Group& group : mesh.groups) {
    const std::uint64_t count = count_of(asset_, attribute_of(*group[0], "POSITION"));
    add(vertices, count);
    ++users_[asset_.index_in("accessors", attribute_of(*group[0], "POSITION"))];
    add(placements, 1);
    features.normals = features.normals || !attribute_of(*group[0], "NORMAL").is_null();
    features.texture = features.texture || !attribute_of(*group[0], "TEXCOORD_0").is_null();
    has_tangents = has_tangents || !attribute_of(*group[0], "TANGENT").is_null();
    if (const Json& colours = attribute_of(*group[0], "COLOR_0"); !colours.is_null())
      features.channels = std::max<std::size_t>(
          features.channels, member(asset_.item("accessors", colours), "type") == "VEC4" ? 4 : 3);
    for (const Json* primitive : group) {
      const std::uint64_t corners =
          primitive->contains("indices") ? count_of(asset_, primitive->at("indices")) : count;
      const std::uint64_t mode = mode_of(*primitive);
      if (mode >= kTriangles)
        add(faces, mode == kTriangles ? corners / 3 : std::max<std::uint64_t>(corners, 2) - 2);
      has_lines = has_lines || (mode > 0 && mode < kTriangles);
    }
  }
}

void Scene::offer(Pass& pass) const {
  if (static_cast<double>(std::max(vertices, faces)) > kMaxVertices ||
      static_cast<double>(placements) > kMaxPlacements) {
    throw_error(
        Cause::kBadData,
        "its scene claims {} vertices and {} faces in {} parts; the limits are {:.0f} of either in {:.0f}",
        vertices, faces, placements, kMaxVertices, kMaxPlacements);
  }
  if (meshes_.empty() && !list(asset_.json(), "meshes").empty())
    throw_error(Cause::kBadData, "its default scene shows none of its meshes");
  Accessors accessors(asset_);
  Pose::Skins skins;
  std::uint64_t first = 0;
  for (const auto& [number, mesh] : meshes_) {
    with_error_context(fmt::format("mesh {}", number), [&, &nodes = mesh.nodes, &groups = mesh.groups] {
      for (const Group& group : groups) {
        const Json& positions = attribute_of(*group[0], "POSITION");
        check_is_readable(asset_, positions);
        const bool indexed =
            std::ranges::all_of(group, [](const Json* primitive) { return primitive->contains("indices"); });
        Placer placer(pass, accessors, group, features,
                      indexed && users_.at(asset_.index_in("accessors", positions)) > 1);
        if (nodes.empty()) placer.place(placer.rest(), {}, false, first);
        for (const std::size_t node : nodes) {
          const Pose pose(asset_, accessors, hierarchy_, skins, node);
          const std::optional<Surface> posed = pose.deform(*group[0], placer.rest());
          pose.for_each_instance([&](const Transform& world, bool mirrored) {
            placer.place(posed ? *posed : placer.rest(), world, mirrored, first);
          });
        }
      }
    });
  }
  vertices = first;
}

}  // namespace vexform::formats::gltf
