#include "vexform/client/formats/text/cells.h"

#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

Word without_blanks(char* start, char* stop) {
  while (start < stop && is_space(*start)) ++start;
  while (stop > start && is_space(stop[-1])) --stop;
  return {start, stop};
}

}  // namespace

bool parse_cell(std::string_view cell, char point, Typed& number) {
  std::array<char, 128> text;
  if (cell.empty() || cell.size() >= text.size() || cell.back() == ',') return false;
  // The other mark could only be one for thousands.
  const auto swap_marks = [point](char c) {
    return c == '.' || c == ',' ? static_cast<char>(c ^ point ^ '.') : c;
  };
  char* end = std::ranges::transform(cell, text.data(), swap_marks).out;
  *end = '\0';
  return parse_typed(text.data(), end, number) == end;
}

Word Cells::next() {
  if (!more_) throw_error(Cause::kBadData, "the line has too few values");
  if (at_ < end_ && *at_ == '"') {
    if (const Word quoted = next_quoted(); quoted.data() != nullptr) return quoted;
  }
  char* start = at_;
  const char between = punctuation_.between;
  while (!at_line_end() && *at_ != between && (between != ' ' || *at_ != '\t')) ++at_;
  const Word word = without_blanks(start, at_);
  step();
  return word;
}

// A quote within is doubled. Null if this is no whole quoted cell.
Word Cells::next_quoted() {
  char* start = at_;
  for (++at_; !at_line_end(); ++at_) {
    if (*at_ != '"') continue;
    char* stop = at_++;
    if (at_ < end_ && *at_ == '"') continue;
    if (step()) return without_blanks(start + 1, stop);
    break;
  }
  at_ = start;
  return {};
}

Word Cells::next_odd_number(Typed& number) {
  const Word word = next();
  number = {NAN};
  if (word.empty() || parse_cell(view(word), punctuation_.point, number)) return word;
  const bool marked = view(word).contains(punctuation_.point == '.' ? ',' : '.');
  throw_error(
      Cause::kBadData, "{} is not a number{}", quote(view(word)),
      marked ? fmt::format(" with '{}' for its decimal mark, as the others are", punctuation_.point) : "");
}

}  // namespace vexform::formats
