#include "vexform/client/formats/gltf/gltf.h"

#include "vexform/client/formats/gltf/bake.h"
#include "vexform/client/formats/gltf/cameras.h"
#include "vexform/client/formats/gltf/scene.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

template <class Body>
auto with_json_errors(const Body& body) {
  try {
    return body();
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    throw_error(Cause::kBadData, "its JSON is malformed or is not glTF: {}",
                replace_control_characters(text.substr(text.find(']') + 2, 200)));
  }
}

class GltfDocument final : public Document {
 public:
  GltfDocument(const InputFile& file, bool bakes)
      : asset_(file), hierarchy_(asset_), scene_(asset_, hierarchy_), bakes_(bakes) {
    if (member(asset_.json(), "extensions").contains("CESIUM_RTC"))
      throw_error(Cause::kBadData, "the extension CESIUM_RTC, which moves the whole scene, is not supported");
  }

  [[nodiscard]] Description describe() const override {
    Description description{.format = asset_.is_glb() ? "GLB" : "glTF",
                            .vertices = scene_.vertices,
                            .faces = scene_.faces,
                            .normals = scene_.features.normals,
                            .properties = scene_.features.properties(),
                            .references = "the primitives of a glTF file",
                            .read_as_doubles = true,
                            .judges_precision = true,
                            .doubles = Doubles::kNever,
                            .extras = {"the division into nodes and meshes"}};
    for (const char* name : {"materials", "skins", "animations", "cameras"}) {
      if (!member(asset_.json(), name).empty()) description.extras.emplace_back(name);
    }
    if (member(asset_.json(), "scenes").size() > 1)
      description.extras.emplace_back("all scenes but the default");
    if (hierarchy_.has_invisible_nodes) description.extras.emplace_back("invisible nodes");
    if (scene_.has_tangents) description.extras.emplace_back("tangents");
    if (scene_.has_lines) description.extras.emplace_back("lines");
    return description;
  }

  void walk(Pass& pass) const override {
    if (SideFiles* files = pass.setup().side_files) asset_.declare_buffers(*files);
    with_json_errors([&] {
      check_splats_survive(pass);
      if (!pass.writes()) {
        scene_.offer(pass);
        return;
      }
      if (pass.transform().projective())
        throw_error(Cause::kBadData, "glTF cannot take a projective chain. Convert it to PLY");
      bakes_ ? bake(asset_, hierarchy_, pass) : hang_under_new_roots(pass);
    });
  }

 private:
  void check_splats_survive(const Pass& pass) const {
    if (pass.setup().side_files == nullptr ||
        !std::ranges::contains(list(asset_.json(), "extensionsUsed"), "KHR_gaussian_splatting"))
      return;
    if (!pass.writes())
      throw_error(Cause::kBadData,
                  "its splats (KHR_gaussian_splatting) cannot be converted to another format");
    if (pass.transform().mirrors())
      throw_error(Cause::kBadData, "KHR_gaussian_splatting does not define splats under a mirror");
  }

  void hang_under_new_roots(Pass& pass) const {
    Json json = asset_.json();
    add_roots(
        asset_, hierarchy_, [](std::size_t /*root*/) { return true; }, matrix_of(pass.transform()), json);
    if (list(json, "nodes").size() == hierarchy_.order.size() && !list(json, "meshes").empty())
      throw_error(Cause::kBadData, "no scene shows its meshes, so no root node can move them. Pass --bake");
    adjust_cameras_and_lights(asset_, hierarchy_, pass, json);
    measure(pass);
    asset_.write(pass, std::move(json));
    pass.note(
        "the chain went into new root nodes, and the vertices are as they were; --bake transforms those "
        "instead");
  }

  // For the report's bounds, which are not worth minutes on a forest of instances.
  void measure(Pass& pass) const {
    if (scene_.placements == 0 || scene_.vertices > 1U << 30 || scene_.faces > 1U << 31 ||
        scene_.placements > 1U << 20)
      return;
    Measurement total;
    Pass::Setup setup = pass.setup();
    setup.output = nullptr;
    setup.positions_only = true;
    setup.on_vertices = measuring(setup.engine, setup.transform, Centroid::kSkip, total, setup.stop);
    Pass reading(std::move(setup));
    try {
      scene_.offer(reading);
    } catch (const Error& error) {
      if (error.cause() != Cause::kBadData || asset_.unknown_extension().empty()) throw;
      pass.note(fmt::format("its bounds are not known: {}", error.what()));
      return;
    }
    pass.account({{.records = scene_.vertices, .non_finite = total.non_finite, .bounds = total.bounds},
                  total.backend});
  }

  Asset asset_;
  Hierarchy hierarchy_;
  Scene scene_;
  bool bakes_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options) {
  return with_json_errors([&] { return std::make_unique<GltfDocument>(file, options.bake); });
}

std::set<std::filesystem::path> files_named_in(const std::filesystem::path& path) {
  std::set<std::filesystem::path> files;
  try {
    const InputFile file(path);
    for (const auto& name : with_json_errors([&] { return Asset(file).named_files(); }))
      files.insert((path.parent_path() / name).lexically_normal());
  } catch (const Error&) {
    return {};
  }
  return files;
}

}  // namespace vexform::formats::gltf
