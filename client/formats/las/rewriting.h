#pragma once

#include "vexform/client/formats/las/grid.h"
#include "vexform/client/formats/las/points.h"

namespace vexform::formats::las {

struct Input {
  const InputFile& file;
  const Header& header;
  const Points& points;

  /// The first `count` points, to be stored as `output`.
  [[nodiscard]] FixedRecords records(std::uint64_t count, const Encoding& output, Pass& pass) const;

  /// How many points to take at a time, if they are compressed or are to be.
  [[nodiscard]] std::uint32_t chunk_points() const;
};

/// Writes the whole output. `crs` is not kAuto.
void rewrite(const Input& input, const Encoding& grid, const Crs& crs, Pass& pass);

}  // namespace vexform::formats::las
