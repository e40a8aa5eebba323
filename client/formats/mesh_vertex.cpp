#include "vexform/client/formats/mesh_vertex.h"

namespace vexform::formats {
namespace {

std::vector<Column> columns_of(const MeshFeatures& features) {
  std::vector<Column> columns;
  const auto add = [&](const char* name, Scalar type, std::size_t offset) {
    columns.push_back({name, type, {type}, {0, static_cast<std::uint16_t>(offset)}});
  };
  for (std::size_t c = 0; features.texture && c < 2; ++c)
    add(std::array{"s", "t"}[c], Scalar::kFloat32, offsetof(MeshVertex, texture) + (c * sizeof(float)));
  for (std::size_t c = 0; c < features.channels; ++c)
    add(std::array{"red", "green", "blue", "alpha"}[c], Scalar::kUint8, offsetof(MeshVertex, colour) + c);
  return columns;
}

}  // namespace

std::vector<std::string> MeshFeatures::properties() const {
  std::vector<std::string> names = {"x", "y", "z", "nx", "ny", "nz"};
  names.resize(normals ? 6 : 3);
  for (const Column& column : columns_of(*this)) names.push_back(column.name);
  return names;
}

void offer_mesh(Pass& pass, std::span<const MeshVertex> vertices, const MeshFeatures& features) {
  std::vector attributes = {Attribute::at(0, Role::kXyz, Scalar::kFloat64)};
  if (features.normals)
    attributes.push_back(Attribute::at(offsetof(MeshVertex, normal), Role::kNormal, Scalar::kFloat32));
  pass.offer(Layout::records(sizeof(MeshVertex), attributes), {vertices.size(), vertices.data()},
             columns_of(features));
}

}  // namespace vexform::formats
