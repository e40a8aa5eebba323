#pragma once

#include "vexform/client/formats/text/words.h"

// Lines of cells, as spreadsheets and survey programs write them. Either of CR and LF ends a line.

namespace vexform::formats {

struct Punctuation {
  char between = ' ';  ///< A space stands for any run of spaces and tabs.
  char point = '.';
};

inline bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// Whether all of `cell` is a number, with `point` for its decimal mark.
bool parse_cell(std::string_view cell, char point, Typed& number);

/// The cells of some text, line by line.
class Cells {
 public:
  Cells(std::span<char> text, const Punctuation& punctuation)
      : at_(text.data()),
        end_(at_ + text.size()),
        punctuation_(punctuation),
        blank_(punctuation.between == '\t' ? ' ' : '\t') {}

  [[nodiscard]] char* position() const { return at_; }

  /// Goes to the start of the next line that is not empty. Returns false if there is none.
  bool start_line() {
    while (at_ < end_ && ends_line(*at_)) ++at_;
    skip_blanks();
    more_ = true;
    return at_ < end_;
  }

  /// Goes to the end of this line.
  void skip_line() {
    while (!at_line_end()) at_ += plain_bytes(at_, end_);
  }

  /// Whether this line has another.
  [[nodiscard]] bool more() const { return more_; }

  /// Without the quotes and the blanks around it.
  Word next();

  /// An empty cell is NaN.
  Word next_number(Typed& number) {
    char* start = at_;
    const char* stop =
        more_ && at_ < end_ && punctuation_.point == '.' ? parse_typed(at_, end_, number) : nullptr;
    if (stop != nullptr) {
      at_ += stop - start;
      const Word word = {start, at_};
      if (step()) return word;
      at_ = start;
      more_ = true;
    }
    return next_odd_number(number);
  }

 private:
  [[nodiscard]] bool at_line_end() const { return at_ >= end_ || ends_line(*at_); }

  void skip_blanks() {
    while (at_ < end_ && (*at_ == ' ' || *at_ == blank_)) ++at_;
  }

  // From the end of a cell to the start of the next. Returns false if that was not its end.
  bool step() {
    const char* start = at_;
    skip_blanks();
    more_ = !at_line_end();
    if (!more_) return true;
    if (punctuation_.between == ' ') return at_ > start;
    if (*at_ != punctuation_.between) return false;
    ++at_;
    skip_blanks();
    return true;
  }

  Word next_odd_number(Typed& number);
  Word next_quoted();

  char* at_;
  char* end_;
  Punctuation punctuation_;
  char blank_;  // Besides a space.
  bool more_ = false;
};

}  // namespace vexform::formats
