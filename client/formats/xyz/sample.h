#pragma once

#include "vexform/client/formats/text/cells.h"

namespace vexform::formats::xyz {

/// The first lines of a text table, and what they show of how it is written.
class Sample {
 public:
  struct Line {
    std::string_view text;  ///< Without the white space around it.
    std::vector<std::string> cells;
    std::vector<std::optional<Typed>> numbers;  ///< Of those cells that are one, with either decimal mark.

    [[nodiscard]] std::size_t numeric() const {
      return numbers.size() - std::ranges::count(numbers, false, &std::optional<Typed>::has_value);
    }
  };

  explicit Sample(const InputFile& file);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  [[nodiscard]] char between() const { return between_; }
  [[nodiscard]] char line_end() const { return start_.line_end; }

  /// Titles, comments, a header and a count. None is empty.
  [[nodiscard]] std::span<const Line> preamble() const { return std::span(lines_).first(first_row_); }

  /// The lines from there on that have several numbers.
  [[nodiscard]] std::span<const Line> rows() const { return std::span(lines_).subspan(first_row_); }

  [[nodiscard]] std::uint64_t offset_of(const Line& line) const {
    return line.text.data() - start_.head.data();
  }

  /// Of the line that the rows start with, or the end of the text if there are none.
  [[nodiscard]] std::uint64_t rows_offset() const;

 private:
  TextStart start_;
  std::vector<Line> lines_;
  std::size_t first_row_ = 0;
  char between_ = ' ';
};

/// What may part cells, in the order in which they are believed.
inline constexpr std::string_view kSeparators = ";\t|, ";

Sample::Line split_line(std::string_view text, char between);

/// A line that starts as #12 does may be a point with that name.
inline bool is_comment(std::string_view line) {
  return (line.starts_with('#') && line.find_first_of("0123456789") != 1) || line.starts_with("//");
}

}  // namespace vexform::formats::xyz
