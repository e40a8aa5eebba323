#include "vexform/client/formats/gltf/cameras.h"

namespace vexform::formats::gltf {
namespace {

// Returns the number of distances in `json`, which are multiplied by `scale`.
std::size_t scale_distances(const Asset& asset, double scale, Json& json) {
  std::size_t count = 0;
  const auto scale_member = [&](Json& object, const char* name) {
    if (!object.contains(name)) return;
    ++count;
    if (scale != 1) object[name] = object[name].get<double>() * scale;
  };
  for (std::size_t index = 0; index < list(asset.json(), "cameras").size(); ++index) {
    Json& camera = json["cameras"][index];
    for (const char* type : {"perspective", "orthographic"}) {
      for (const char* name : {"znear", "zfar", "xmag", "ymag"}) {
        if (camera.contains(type)) scale_member(camera[type], name);
      }
    }
  }
  const Json& extension = member(member(asset.json(), "extensions"), "KHR_lights_punctual");
  for (std::size_t index = 0; index < list(extension, "lights").size(); ++index)
    scale_member(json["extensions"]["KHR_lights_punctual"]["lights"][index], "range");
  return count;
}

// glTF does not define the view of a mirrored camera. A child that negates x keeps its position, its view
// direction and its up direction.
void unmirror_cameras(const Hierarchy& hierarchy, Json& json) {
  for (std::size_t node = 0; node < hierarchy.worlds.size(); ++node) {
    if (!json["nodes"][node].contains("camera") || transform_of(hierarchy.worlds[node]).mirrors()) continue;
    Json child = {{"camera", json["nodes"][node]["camera"]}, {"scale", {-1, 1, 1}}};
    json["nodes"][node].erase("camera");
    json["nodes"][node]["children"].push_back(json["nodes"].size());
    json["nodes"].push_back(std::move(child));
  }
}

}  // namespace

void adjust_cameras_and_lights(const Asset& asset, const Hierarchy& hierarchy, Pass& pass, Json& json) {
  if (pass.setup().version1_fields_only) return;
  const Transform& transform = pass.transform();
  const Vec4& row = transform.matrix()[0];
  const double scale = transform.kind() == Kind::kSimilarity ? std::hypot(row[0], row[1], row[2]) : 1;
  if (scale_distances(asset, scale, json) > 0 && transform.kind() == Kind::kAffine)
    pass.note(
        "the distances of its cameras and lights were not scaled, because the chain has no single scale");
  if (transform.mirrors()) unmirror_cameras(hierarchy, json);
}

}  // namespace vexform::formats::gltf
