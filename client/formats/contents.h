#pragma once

#include "vexform/client/formats/files.h"

namespace vexform::formats {

/// All that a conversion to PLY would carry, in memory, as packed native numbers.
struct Contents {
  struct Property {
    std::string name;
    Scalar type;
    std::string bytes;
  };

  Scalar position_type = Scalar::kFloat64;  ///< Unless the file has binary float32.
  std::string positions;
  std::string normals;  ///< float32, or none.
  std::vector<Property> properties;
  std::vector<Triangle> triangles;
};

Contents read_contents(Engine& engine, const std::filesystem::path& input, const FileOptions& options = {});

}  // namespace vexform::formats
