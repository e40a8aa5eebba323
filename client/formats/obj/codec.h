#pragma once

#include "vexform/client/formats/mesh_vertex.h"
#include "vexform/client/formats/obj/materials.h"
#include "vexform/client/formats/text/words.h"

namespace vexform::formats::obj {

/// The three lists that a corner has indices into, in the order of `v/vt/vn`.
enum List : std::uint8_t { kPositions, kTextures, kNormals };

/// Indices from 0, or -1 for none.
using Corner = std::array<std::int64_t, 3>;

/// An index that stands at some byte of the file.
struct Reference {
  std::int64_t index = 0;
  std::uint64_t offset = 0;
};

/// What some lines hold.
struct Census {
  std::array<std::int64_t, 3> counts{};
  std::array<Reference, 3> highest;  ///< From 1.
  std::uint64_t faces = 0;
  bool colours = false;
  bool materials = false;
  bool groups = false;
  bool lines = false;
  bool free_form = false;  ///< It has curves or surfaces.
};

/// All that a conversion can use, as the file has it.
struct Contents {
  std::vector<Vec3> positions;
  std::vector<std::array<float, 3>> colours;  ///< NaN for a vertex with none.
  std::vector<std::array<float, 2>> textures;
  std::vector<std::array<float, 3>> normals;
  std::vector<Corner> corners;
  std::vector<std::uint32_t> sizes;  ///< Of the faces.
};

/// What the codecs of one pass share.
struct Walk {
  const InputFile& file;
  Dialect dialect;
  const Pass& pass;
  Materials* materials = nullptr;  ///< When writing.
  Contents* contents = nullptr;    ///< To be filled.
  Census census;                   ///< Of the blocks that have settled.
};

VariableRecords records_of(Walk& walk, std::uint64_t offset);

}  // namespace vexform::formats::obj
