#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "vexform/client/formats/input_file.h"
#include "vexform/client/formats/records.h"
#include "vexform/client/formats/text/number_text.h"
#include "vexform/core/error.h"

// Lines of words that are parted by white space.

namespace vexform::formats {

inline bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

using Word = std::span<char>;

inline std::string_view view(std::span<const char> word) { return {word.data(), word.size()}; }

/// How many bytes from `at` on, from one to nine, can be passed in a search for a line's end.
inline std::size_t plain_bytes(const char* at, const char* end) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  if (end - at < 9) return 1;
  const auto eight = load<std::uint64_t>(reinterpret_cast<const std::byte*>(at + 1));
  return 1 + (std::countr_zero((eight - (14 * kOnes)) & ~eight & (0x80 * kOnes)) / 8);
}

struct Dialect {
  char line_end = '\n';  ///< A carriage return only where that alone ends the lines.
  char comment = '\n';   ///< What starts one. A line feed for none.

  /// Either character ends a line, unless a backslash comes before it.
  bool joins_lines = false;
};

/// What the start of a text file shows.
struct TextStart {
  /// Throws Cause::kBadData if it is UTF-16, or no text at all.
  explicit TextStart(const InputFile& file, std::size_t bytes = 64 << 10);

  std::string head;
  std::size_t offset = 0;  ///< Past a byte-order mark.
  char line_end = '\n';
};

/// The whole of a text file, less any byte-order mark.
std::string read_text(const std::filesystem::path& path);

/// A VariableRecords::cut for records that are lines. Those that are blank or only a comment do not count.
VariableRecords::Cut cut_lines(std::span<const std::byte> bytes, const Dialect& dialect, std::uint64_t most,
                               bool at_end_of_file);

/// The words of some text, line by line.
class Words {
 public:
  Words(std::span<char> text, const Dialect& dialect)
      : at_(text.data()),
        end_(at_ + text.size()),
        dialect_(dialect),
        other_end_(dialect.joins_lines ? static_cast<char>('\n' + '\r' - dialect.line_end)
                                       : dialect.line_end) {}

  [[nodiscard]] char* position() const { return at_; }
  [[nodiscard]] char* end() const { return end_; }
  void move_to(char* position) { at_ = position; }

  /// Goes to the first word of the next line that has one. Returns false if there is none.
  bool start_line() {
    for (;; skip_line()) {
      while (at_ < end_ && is_space(*at_)) ++at_;
      if (at_ >= end_ || *at_ != dialect_.comment) return at_ < end_;
    }
  }

  /// Goes to the end of this line.
  void skip_line() {
    while (at_ < end_ && *at_ != dialect_.line_end && *at_ != other_end_) at_ += plain_bytes(at_, end_);
    at_ = std::min(at_, end_);
  }

  /// Goes to the next word of this line, if there is one.
  bool more() {
    for (;;) {
      while (at_ < end_ && is_space(*at_) && *at_ != dialect_.line_end && *at_ != other_end_) ++at_;
      if (at_ >= end_ || *at_ != '\\' || !join()) return at_ < end_ && !ends_word(*at_);
    }
  }

  Word next() {
    char* start = start_word();
    while (at_ < end_ && !ends_word(*at_)) ++at_;
    return {start, at_};
  }

  Word next_number(Typed& number) {
    char* start = start_word();
    const char* stop = parse_typed(start, end_, number);
    if (stop == nullptr || (stop < end_ && !is_space(*stop))) [[unlikely]]
      stop = end_odd_number(stop, number);
    at_ += stop - start;
    return {start, at_};
  }

  Word next_integer(std::int64_t& value) {
    char* start = start_word();
    const auto [stop, error] = std::from_chars(start, end_, value);
    if (error != std::errc() || (stop < end_ && !ends_number(*stop))) return next_whole_float(value);
    at_ += stop - start;
    return {start, at_};
  }

  /// The rest of the line, without the spaces around it. A comment is part of it.
  Word rest();

  [[noreturn]] static void refuse(std::span<const char> word, std::string_view wanted);

 private:
  [[nodiscard]] bool ends_word(char c) const { return is_space(c) || c == dialect_.comment; }
  [[nodiscard]] bool ends_number(char c) const { return ends_word(c) || (c == '\\' && dialect_.joins_lines); }

  char* start_word() {
    if (!more()) throw_error(Cause::kBadData, "the line has too few values");
    return at_;
  }

  const char* end_odd_number(const char* stop, Typed& number);
  bool join();
  Word next_whole_float(std::int64_t& value);

  char* at_;
  char* end_;
  Dialect dialect_;
  char other_end_;
};

/// Throws `error` again, with the number of the line that holds byte `offset` and what that line is.
[[noreturn]] void fail_at_line(const Error& error, const InputFile& file, std::uint64_t offset, char line_end,
                               std::string_view what = {});

/// Calls `read(Words&)` on a block, and puts the line's number on its errors.
template <class Read>
void read_lines(const InputFile& file, const Block& block, const Dialect& dialect, std::string_view what,
                const Read& read) {
  Words words(block.text(), dialect);
  try {
    read(words);
  } catch (const Error& error) {
    fail_at_line(error, file, block.offset + (words.position() - block.text().data()), dialect.line_end,
                 what);
  }
}

/// Reverses the order of all groups of `share` words but the first, in place. What lies between the words
/// keeps its order. `held` is scratch.
void reverse_corners(std::span<const Word> words, std::size_t share, std::string& held);

}  // namespace vexform::formats
