#include "vexform/client/formats/gltf/pose.h"

#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>

namespace vexform::formats::gltf {
namespace {

const Json& instancing_of(const Json& node) {
  return member(member(member(node, "extensions"), "EXT_mesh_gpu_instancing"), "attributes");
}

glm::dvec3 vector_at(const Values& values, std::uint64_t element) {
  return {values.at(element, 0), values.at(element, 1), values.at(element, 2)};
}

void set_vector(const Values& values, std::uint64_t element, const glm::dvec3& vector) {
  for (int c = 0; c < 3; ++c) values.set(element, c, vector[c]);
}

void add_scaled(const Values& sum, const Values& term, double weight) {
  for (std::uint64_t v = 0; v < sum.count; ++v)
    set_vector(sum, v, vector_at(sum, v) + (weight * vector_at(term, v)));
}

Values in_double(const Values& values) {
  Values wide = Values::zeros({Scalar::kFloat64}, 3, values.count);
  add_scaled(wide, values, 1);
  return wide;
}

}  // namespace

Surface read_surface(Accessors& accessors, const Json& primitive, bool with_normals) {
  Surface surface{accessors.attribute(primitive, "POSITION").value_or(Values()).expect("POSITION", 3)};
  if (auto normals = with_normals ? accessors.attribute(primitive, "NORMAL") : std::nullopt)
    surface.normals = std::move(*normals).expect("NORMAL", 3, surface.positions.count);
  return surface;
}

std::uint64_t count_instances(const Asset& asset, const Json& node) {
  const Json& attributes = instancing_of(node);
  return attributes.empty() ? 1 : whole_member(asset.item("accessors", attributes.front()), "count");
}

std::optional<Surface> Pose::deform(const Json& primitive, const Surface& rest) const {
  const Json::array_t& weights =
      list(node_.contains("weights") ? node_ : asset_.item("meshes", node_.at("mesh")), "weights");
  if (!node_.contains("skin") && std::ranges::all_of(weights, [](const Json& weight) { return weight == 0; }))
    return std::nullopt;
  Surface surface{in_double(rest.positions),
                  rest.normals ? std::optional(in_double(*rest.normals)) : std::nullopt};
  const Json::array_t& targets = list(primitive, "targets");
  for (std::size_t t = 0; t < std::min(targets.size(), weights.size()); ++t) {
    const auto morph = [&](const char* name, const Values& values) {
      if (weights[t] != 0 && targets[t].contains(name))
        add_scaled(values, accessors_.read(targets[t].at(name)).expect("a morph target", 3, values.count),
                   weights[t].get<double>());
    };
    morph("POSITION", surface.positions);
    if (surface.normals) morph("NORMAL", *surface.normals);
  }
  if (node_.contains("skin")) skin(primitive, surface);
  return surface;
}

std::vector<glm::dmat4> Pose::joints() const {
  const Json& skin = asset_.item("skins", node_.at("skin"));
  std::vector<glm::dmat4> joints;
  for (const Json& joint : list(skin, "joints"))
    joints.push_back(hierarchy_.worlds[asset_.index_in("nodes", joint)]);
  if (!skin.contains("inverseBindMatrices")) return joints;
  const Values binds = accessors_.read(skin.at("inverseBindMatrices")).expect("inverseBindMatrices", 16);
  if (binds.count < joints.size())
    throw_error(Cause::kBadData, "its skin has {} joints and {} bind matrices", joints.size(), binds.count);
  for (std::size_t joint = 0; joint < joints.size(); ++joint) {
    glm::dmat4 bind;
    for (int entry = 0; entry < 16; ++entry) bind[entry / 4][entry % 4] = binds.at(joint, entry);
    joints[joint] = joints[joint] * bind;
  }
  return joints;
}

// The weights are scaled to add up to 1. Their rounding would otherwise show, times the distance to the
// origin.
void Pose::skin(const Json& primitive, const Surface& surface) const {
  std::vector<glm::dmat4>& matrices = skins_[asset_.index_in("skins", node_.at("skin"))];
  if (matrices.empty()) matrices = joints();
  const std::uint64_t count = surface.positions.count;
  std::vector<std::pair<Values, Values>> sets;
  while (auto which = accessors_.attribute(primitive, fmt::format("JOINTS_{}", sets.size()))) {
    Values weights =
        accessors_.attribute(primitive, fmt::format("WEIGHTS_{}", sets.size())).value_or(Values());
    sets.emplace_back(std::move(*which).expect("JOINTS", 4, count),
                      std::move(weights).expect("WEIGHTS", 4, count));
  }
  for (std::uint64_t v = 0; v < count; ++v) {
    glm::dmat4 blend(0);
    double total = 0;
    for (std::size_t i = 0; i < 4 * sets.size(); ++i) {
      const double joint = sets[i / 4].first.at(v, i % 4);
      const double weight = sets[i / 4].second.at(v, i % 4);
      if (weight == 0) continue;
      if (!(joint >= 0 && joint < static_cast<double>(matrices.size())))
        throw_error(Cause::kBadData, "vertex {} has joint {} of {}", v, joint, matrices.size());
      blend += weight * matrices[static_cast<std::size_t>(joint)];
      total += weight;
    }
    blend = total != 0 ? blend / total : hierarchy_.worlds[number_];
    set_vector(surface.positions, v, glm::dvec3(blend * glm::dvec4(vector_at(surface.positions, v), 1)));
    if (surface.normals && determinant(glm::dmat3(blend)) != 0)
      set_vector(*surface.normals, v, vector_at(*surface.normals, v) * inverse(glm::dmat3(blend)));
  }
}

// A skin puts its mesh in the world by itself, so its first joint decides the winding. `deform` has loaded
// it.
void Pose::for_each_instance(const std::function<void(const Transform&, bool)>& visit) const {
  const std::uint64_t count = count_instances(asset_, node_);
  const Json& attributes = instancing_of(node_);
  const auto reader = [&]<std::size_t kCount>(const char* name, std::array<double, kCount> numbers) {
    Values values = attributes.contains(name)
                        ? accessors_.read(attributes.at(name)).expect(name, kCount, count)
                        : Values();
    return [numbers, values = std::move(values)](std::uint64_t instance) mutable {
      for (std::size_t c = 0; c < values.components; ++c) numbers[c] = values.at(instance, c);
      return numbers;
    };
  };
  auto translation = reader("TRANSLATION", Vec3{});
  auto rotation = reader("ROTATION", Vec4{0, 0, 0, 1});
  auto scale = reader("SCALE", Vec3{1, 1, 1});
  for (std::uint64_t i = 0; i < count; ++i) {
    const glm::dmat4 instance = matrix_of(translation(i), rotation(i), scale(i));
    const Transform world = transform_of(hierarchy_.worlds[number_] * instance);
    if (!node_.contains("skin")) {
      visit(world, world.mirrors());
      continue;
    }
    const std::vector<glm::dmat4>& joints = skins_[asset_.index_in("skins", node_.at("skin"))];
    visit(transform_of(instance),
          joints.empty() ? world.mirrors() : determinant(glm::dmat3(joints[0] * instance)) < 0);
  }
}

}  // namespace vexform::formats::gltf
