#include "vexform/client/formats/gltf/compression.h"

#include <draco/compression/decode.h>
#include <meshoptimizer.h>

#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

// The library asserts what these check.
void filter(const std::string& name, const Buffer& bytes, std::size_t count, std::size_t stride) {
  if (name == "OCTAHEDRAL" && (stride == 4 || stride == 8)) {
    meshopt_decodeFilterOct(bytes.data(), count, stride);
  } else if (name == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(bytes.data(), count, stride);
  } else if (name == "EXPONENTIAL" && stride % 4 == 0) {
    meshopt_decodeFilterExp(bytes.data(), count, stride);
  } else if (name != "NONE") {
    throw_error(Cause::kBadData, "the meshopt filter {} is not supported, with a stride of {}", quote(name),
                stride);
  }
}

Scalar scalar_of(draco::DataType type) {
  switch (type) {
    case draco::DT_INT8: return Scalar::kInt8;
    case draco::DT_UINT8: return Scalar::kUint8;
    case draco::DT_INT16: return Scalar::kInt16;
    case draco::DT_UINT16: return Scalar::kUint16;
    case draco::DT_INT32: return Scalar::kInt32;
    case draco::DT_UINT32: return Scalar::kUint32;
    case draco::DT_FLOAT32: return Scalar::kFloat32;
    default:
      throw_error(Cause::kBadData, "its Draco data has an attribute of a type that glTF does not have");
  }
}

}  // namespace

Buffer decode_meshopt(const Json& extension, const Buffer& packed) {
  constexpr std::uint64_t kBestRatio = 2048;
  const std::uint64_t count = whole_member(extension, "count");
  const std::uint64_t stride = whole_member(extension, "byteStride");
  const std::string mode = extension.value("mode", "");
  const bool of_indices = (mode == "TRIANGLES" && count % 3 == 0) || mode == "INDICES";
  if (of_indices ? stride != 2 && stride != 4
                 : mode != "ATTRIBUTES" || stride == 0 || stride % 4 != 0 || stride > 256)
    throw_error(Cause::kBadData, "meshopt has no mode {} for {} elements of {} bytes", quote(mode), count,
                stride);
  if (count * stride > kBestRatio * packed.size)
    throw_error(Cause::kBadData, "{} bytes of meshopt cannot hold {} elements", packed.size, count);
  Buffer bytes = Buffer::on_host(count * stride);
  int (*decode)(void*, std::size_t, std::size_t, const unsigned char*, std::size_t) =
      meshopt_decodeVertexBuffer;
  if (mode == "TRIANGLES") decode = meshopt_decodeIndexBuffer;
  if (mode == "INDICES") decode = meshopt_decodeIndexSequence;
  if (decode(bytes.data(), count, stride, reinterpret_cast<const unsigned char*>(packed.data()),
             packed.size) != 0)
    throw_error(Cause::kBadData,
                "its meshopt data, of version {}, is damaged or newer than this build's meshoptimizer reads",
                packed.size > 0 ? std::to_integer<int>(packed.data()[0]) & 0xF : 0);
  filter(extension.value("filter", "NONE"), bytes, count, stride);
  return bytes;
}

Accessors::Decoded decode_draco(const Buffer& packed) {
  draco::DecoderBuffer input;
  input.Init(reinterpret_cast<const char*>(packed.data()), packed.size);
  const auto result = draco::Decoder().DecodeMeshFromBuffer(&input);
  if (!result.ok())
    throw_error(Cause::kBadData, "its Draco data is damaged: {}",
                replace_control_characters(result.status().error_msg_string()));
  const draco::Mesh& mesh = *result.value();
  Accessors::Decoded decoded;
  for (int number = 0; number < mesh.num_attributes(); ++number) {
    const draco::PointAttribute& attribute = *mesh.attribute(number);
    Values values =
        Values::zeros({scalar_of(attribute.data_type())}, attribute.num_components(), mesh.num_points());
    for (draco::PointIndex point(0); point < mesh.num_points(); ++point) {
      if (attribute.mapped_index(point).value() >= attribute.size())
        throw_error(Cause::kBadData, "its Draco data is damaged");
      std::memcpy(values.place(point.value()), attribute.GetAddressOfMappedIndex(point), values.stride);
    }
    decoded.attributes.emplace(attribute.unique_id(), std::move(values));
  }
  for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face) {
    for (const draco::PointIndex& corner : mesh.face(face)) decoded.indices.push_back(corner.value());
  }
  return decoded;
}

}  // namespace vexform::formats::gltf
