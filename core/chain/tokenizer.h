#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vexform/core/chain/steps.h"

namespace vexform {

/// Reads the words and numbers of a chain's text, and words its errors.
///
/// A word is a view into the text, which is how an error knows where to point.
class ChainTokenizer {
 public:
  struct Number {
    double value = 0;
    bool has_unit = false;  ///< It ends in `deg` or `rad`.
    bool in_radians = false;
    std::string_view word;
  };

  /// `is_step` tells the names of steps: within `( )`, a line that starts with one starts a step.
  ChainTokenizer(std::string_view text, bool (*is_step)(std::string_view)) : text_(text), is_step_(is_step) {}

  /// Skips separators. Returns false at the end of the text, or at a `)` that closes an `open`.
  bool next_step();

  /// From here on, errors are about this step.
  void name_step(std::size_t number, std::string_view name);

  /// Fails unless the step has no more words.
  void end_step();

  void open();
  void close();

  /// The next word or sign of this step, or an empty view at the step's end.
  std::string_view peek();
  std::string_view word();

  /// Takes the next word if it is `keyword`, in any case.
  bool accept(std::string_view keyword);

  /// The index of the next word among `choices`, in any case.
  std::size_t choice(std::span<const std::string_view> choices);
  std::size_t choice(std::initializer_list<std::string_view> choices) { return choice(std::span(choices)); }

  /// A path, in quotes or up to the next space.
  std::string path();

  /// The numbers that follow, whose count must be one of `counts`. `names` is for the error.
  /// Only those from `first_angle` up to `end_of_angles` may have a unit.
  std::vector<Number> numbers(std::initializer_list<std::size_t> counts, std::string_view names,
                              std::size_t first_angle = 0, std::size_t end_of_angles = 0);

  /// The same without angles, as plain values.
  std::vector<double> values(std::initializer_list<std::size_t> counts, std::string_view names);

  /// Throws Cause::kBadChain with the step's name, `message`, the line, and a mark under `word`.
  [[noreturn]] void throw_parse_error(std::string_view word, std::string_view message) const;

  /// Refuses the next word, or the lack of one.
  [[noreturn]] void expected(std::string_view what);

 private:
  void skip_blanks();
  std::vector<Number> all_numbers();
  [[nodiscard]] std::string_view word_at(std::size_t position) const;
  [[nodiscard]] std::size_t after_blank_lines(std::size_t position) const;
  void check_commas(std::span<const Number> numbers, bool one_would_do) const;

  std::string_view text_;
  bool (*is_step_)(std::string_view);
  std::size_t position_ = 0;
  std::size_t parentheses_ = 0;
  std::size_t brackets_ = 0;
  std::size_t step_number_ = 0;
  std::string_view step_name_;
};

}  // namespace vexform
