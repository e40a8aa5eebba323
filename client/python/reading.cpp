#include "any_engine.h"
#include "gil.h"
#include "options.h"
#include "vexform/client/formats/contents.h"
#include "vexform/kernels/backends.h"

namespace vexform::python {
namespace {

nb::object typed_array(std::string bytes, Scalar type) {
  const std::size_t size = bytes.size();
  return array_of<std::uint8_t>(std::move(bytes), {size}).attr("view")(type_code({type}));
}

// Nothing is computed, so nothing is sent to a server.
nb::dict read_geometry(const AnyEngine& /*engine*/, const std::filesystem::path& path,
                       const nb::dict& given) {
  batch::Options options = options_from(given);
  formats::Contents contents = run_without_gil([&](const ExecutionContext& context) {
    options.stop = context.stop_token;
    return formats::read_contents(*make_engine(Backend::kCpu), path, options);
  });
  nb::dict properties;
  for (auto& [name, type, bytes] : contents.properties)
    properties[nb::steal(PyUnicode_DecodeUTF8(name.data(), name.size(), "replace"))] =
        typed_array(std::move(bytes), type);
  const std::size_t triangles = contents.triangles.size();
  nb::dict geometry;
  geometry["points"] =
      typed_array(std::move(contents.positions), contents.position_type).attr("reshape")(-1, 3);
  geometry["normals"] =
      contents.normals.empty()
          ? nb::none()
          : typed_array(std::move(contents.normals), Scalar::kFloat32).attr("reshape")(-1, 3);
  geometry["triangles"] = array_of<std::uint32_t>(std::move(contents.triangles), {triangles, 3});
  geometry["properties"] = properties;
  return geometry;
}

}  // namespace

void bind_reading(nb::class_<AnyEngine>& engine) { engine.def("read", read_geometry); }

}  // namespace vexform::python
