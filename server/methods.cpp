#include "vexform/server/methods.h"

#include "vexform/server/buffer_methods.h"
#include "vexform/server/transform_methods.h"

namespace vexform::server {

std::span<const Method> methods() {
  static constexpr auto kAll = std::to_array<Method>({
      {"/vexform.v1.TransformService/Transform", transform},
      {"/vexform.v1.TransformService/TransformStream", transform_stream},
      {"/vexform.v1.TransformService/Measure", measure},
      {"/vexform.v1.TransformService/MeasureStream", measure_stream},
      {"/vexform.v1.TransformService/Compose", compose},
      {"/vexform.v1.TransformService/GetServerInfo", describe_server, true},
      {"/vexform.v1.BufferService/Upload", upload},
      {"/vexform.v1.BufferService/Download", download},
      {"/vexform.v1.BufferService/GetBuffer", get_buffer},
      {"/vexform.v1.BufferService/ListBuffers", list_buffers},
      {"/vexform.v1.BufferService/ReleaseBuffer", release_buffer, true},
      {"/vexform.v1.BufferService/TransformBuffer", transform_buffer},
      {"/vexform.v1.BufferService/DownloadTransformed", download_transformed},
      {"/vexform.v1.BufferService/MeasureBuffer", measure_buffer},
      {"/vexform.v1.BufferService/Cull", cull},
      {"/vexform.v1.BufferService/FindInside", find_inside},
      {"/vexform.v1.BufferService/Draw", draw},
  });
  return kAll;
}

std::string_view name_of_method(std::size_t method) {
  if (method == methods().size()) return "unknown";
  const std::string_view path = methods()[method].path;
  return path.substr(path.rfind('/') + 1);
}

}  // namespace vexform::server
