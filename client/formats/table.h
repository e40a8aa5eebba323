#pragma once

#include "vexform/client/formats/naming.h"

// Arrays of rows and columns, as NumPy has them.

namespace vexform::formats {

/// Where the columns are, on one side of a transform.
struct Table {
  struct Cell {
    Encoding encoding;
    FieldLocation place;
  };

  std::vector<std::uint32_t> strides;
  std::vector<Cell> cells;  ///< One for each column.
};

/// Columns in no group pass through, and are converted if their type changes. `maps` are those of `groups`.
Layout layout_between(const Table& from, const Table& to, std::span<const Group> groups,
                      std::vector<double> maps = {});

/// The row and the value. Four columns are more often xyz and intensity than xyzw, and only this can tell.
std::optional<std::pair<std::uint64_t, double>> first_that_is_not_one(const Encoding& encoding,
                                                                      const std::byte* column,
                                                                      std::size_t stride, std::uint64_t rows);

/// The first row of a column whose value `type` cannot hold exactly.
std::optional<std::uint64_t> first_that_does_not_fit(const Encoding& encoding, const std::byte* column,
                                                     std::size_t stride, std::uint64_t rows, Scalar type);

}  // namespace vexform::formats
