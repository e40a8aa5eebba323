#pragma once

#include <string>
#include <vector>

#include "vexform/client/formats/input_file.h"
#include "vexform/client/formats/structure.h"

namespace vexform::formats::npy {

/// NumPy's short name, such as "<f4".
std::string type_code(const Encoding& encoding);

/// A field of a structured array.
struct NamedField {
  Member member;
  std::size_t type_offset = 0;  ///< As in Header.
};

struct Header {
  std::string text;  ///< Every byte before the data.
  Encoding encoding;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::size_t type_offset = 0;     ///< Where `text` has the three characters of the type, as in "<f4".
  std::vector<NamedField> fields;  ///< Of a structured array, which has no `encoding`.
  Range shape_text;                ///< Where `text` has the shape, with its brackets.

  /// `text` for the same array in float64.
  [[nodiscard]] std::string widened() const;
};

/// Safe on any bytes. Throws Cause::kBadData.
Header read_header(const InputFile& file);

/// The product of some lengths. Throws Cause::kBadData if it overflows.
std::uint64_t elements_in(std::span<const std::uint64_t> shape);

/// `text`, which has been edited, with its padding and its length made right again.
std::string resealed(std::string text);

/// A new header, for a matrix.
std::string matrix_header(const Encoding& encoding, std::uint64_t rows, std::size_t columns,
                          bool fortran_order = false);

}  // namespace vexform::formats::npy
