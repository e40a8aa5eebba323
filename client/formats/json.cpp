#include "vexform/client/formats/json.h"

namespace vexform::formats {

Json json_of(const Bounds& bounds) {
  return bounds.empty() ? Json() : Json{{"min", bounds.min}, {"max", bounds.max}};
}

Json json_of(const Transform& transform) {
  Json json = {{"rows", transform.matrix()},
               {"kind", name_of(transform.kind())},
               {"mirror", transform.mirrors()},
               {"singular", transform.singular()}};
  if (const auto& camera = transform.camera()) {
    constexpr std::array kPixels = {"none", "viewport", "opencv"};
    json["camera"] = {{"depth", camera->depth},
                      {"perspective", camera->perspective},
                      {"pixels", kPixels[static_cast<std::size_t>(camera->pixels)]}};
    if (camera->volume) json["camera"].update({{"near", camera->volume->near}, {"far", camera->volume->far}});
  }
  return json;
}

Json json_of(const Stages& seconds) {
  Json json;
  for (const auto& [name, stage] : kStages) json[name] = seconds.*stage;
  return json;
}

Json json_of(const Applied& applied) {
  const Report& report = applied.report;
  return {{"vertices", applied.input.vertices},
          {"faces", applied.input.faces},
          {"culled", applied.culled},
          {"no_returns", applied.no_return_count},
          {"non_finite", report.tally.non_finite},
          {"bounds", json_of(report.tally.bounds)},
          {"matrix", json_of(applied.transform)},
          {"widened", applied.widened},
          {"backend", name_of(report.backend)},
          {"verified", report.verified},
          {"seconds", json_of(report.seconds)},
          {"notes", applied.notes}};
}

Json json_of(const Surveyed& surveyed) {
  const auto& [file, transform, measurement, no_return_count] = surveyed;
  const bool any = measurement.points > 0;
  return {{"format", file.format},
          {"vertices", file.vertices},
          {"faces", file.faces},
          {"type", name_of(file.positions.type)},
          {"scale", file.positions.scale},
          {"offset", file.positions.bias},
          {"crs", file.crs ? Json(*file.crs) : Json()},
          {"normals", file.normals},
          {"properties", file.properties},
          {"bounds", json_of(measurement.bounds)},
          {"centroid", any ? Json(measurement.centroid()) : Json()},
          {"radius", any ? Json(measurement.radius()) : Json()},
          {"non_finite", measurement.non_finite},
          {"no_image", measurement.no_image},
          {"no_returns", no_return_count},
          {"backend", file.vertices > 0 ? Json(name_of(measurement.backend)) : Json()}};
}

Json json_of(const Capabilities& capabilities) {
  Json json = {{"version", capabilities.version}, {"default_backend", name_of(capabilities.default_backend)}};
  for (const BackendStatus& backend : capabilities.backends)
    json["backends"].push_back(
        {{"name", name_of(backend.backend)}, {"available", backend.available}, {"detail", backend.detail}});
  for (const auto& [name, value] : capabilities.limits) json["limits"][name] = value;
  return json;
}

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace vexform::formats
