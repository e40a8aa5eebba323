#pragma once

#include "vexform/client/formats/naming.h"
#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/text/cells.h"

namespace vexform::formats {

/// A table of text with a point on each line. Comments and empty rows may come anywhere.
struct RowFormat {
  enum Line : std::uint8_t { kPoint, kCount, kOther };

  Punctuation punctuation;
  char line_end = '\n';            ///< For the numbers of lines in errors.
  std::vector<std::string> names;  ///< Of the cells.
  std::vector<Group> groups;

  /// For each cell, the type of its numbers, if it has any. Positions of an integer type stay whole.
  std::vector<std::optional<Scalar>> types;

  /// A cell that holds 32 bits, as an integer or as the float that they make. Conversion gets the bits.
  std::optional<std::size_t> packed;

  std::string header;       ///< A line that may come again, as where files were joined.
  bool has_counts = false;  ///< A line of one whole number is the count of the points after it.
  bool whole_rows = false;  ///< Every cell must be there, and no more.

  /// `text` is from the start of a line on.
  [[nodiscard]] Line classify(std::string_view text) const;

 private:
  [[nodiscard]] bool is_summary(std::string_view text) const;
};

/// The format and the pass must outlive the result. `on_count` gets each kCount line's number, on any
/// threads.
VariableRecords text_rows(const RowFormat& format, Pass& pass, std::uint64_t offset, std::uint64_t count,
                          bool keeps_places, const std::function<void(std::uint64_t)>& on_count = {});

}  // namespace vexform::formats
