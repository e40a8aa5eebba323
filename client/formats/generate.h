#pragma once

#include "vexform/client/formats/files.h"

namespace vexform::formats {

enum class Figure : std::uint8_t {
  kSphere,  ///< A unit UV sphere: indexed triangles, with normals and texture coordinates.
  kCloud,   ///< Points spread evenly through the cube from -1 to 1.
};

struct GenerateOptions : FileOptions {
  Figure figure = Figure::kSphere;
  std::uint64_t vertices = 1'000'000;  ///< A sphere has the nearest number that fills its grid.
  bool normals = false;                ///< For a cloud.
  bool colors = false;                 ///< For a cloud in PLY.
  bool ascii = false;                  ///< For PLY.
  std::uint64_t seed = 1;
  Existing existing = Existing::kRefuse;
};

/// Writes test geometry of any size in float32, streamed. NPY gets the positions alone.
Description generate_file(const std::filesystem::path& output, const GenerateOptions& options);

}  // namespace vexform::formats
