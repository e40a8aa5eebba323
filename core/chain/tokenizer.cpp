#include "vexform/core/chain/tokenizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform {
namespace {

constexpr std::string_view kBlanks = " \t\f\v";
constexpr std::string_view kLineEnds = "\r\n";
constexpr std::string_view kWordEnds = " \t\f\v\r\n|#,()[]";
constexpr auto kNowhere = std::string_view::npos;

std::optional<ChainTokenizer::Number> as_number(std::string_view word) {
  const std::string unit = lower_case(word.substr(word.size() - std::min<std::size_t>(word.size(), 3)));
  const bool has_unit = unit == "deg" || unit == "rad";
  const auto value = parse_number(word.substr(0, word.size() - (has_unit ? 3 : 0)));
  if (!value) return std::nullopt;
  return ChainTokenizer::Number{*value, has_unit, unit == "rad", word};
}

std::size_t leading_digits(std::string_view word) {
  return std::min(word.find_first_not_of("0123456789"), word.size());
}

std::string_view without_sign(std::string_view word) {
  return word.starts_with('-') || word.starts_with('+') ? word.substr(1) : word;
}

// 0,5 and 1.000,5 could each be one number.
bool may_be_decimal(std::span<const ChainTokenizer::Number> group) {
  if (group.size() != 2 || leading_digits(group[1].word) == 0 || group[1].word.find('.') != kNowhere)
    return false;
  const std::string_view whole = without_sign(group[0].word);
  const std::size_t point = whole.find('.');
  return point == kNowhere || (point + 4 == whole.size() && !whole.starts_with('0'));
}

// So could 1,000,000 and 1,200.5.
bool may_be_thousands(std::span<const ChainTokenizer::Number> group) {
  const std::string_view first = without_sign(group[0].word);
  return group.size() > 1 && first.size() <= 3 && leading_digits(first) == first.size() &&
         !first.starts_with('0') &&
         std::ranges::all_of(group.subspan(1), [&](const ChainTokenizer::Number& number) {
           return leading_digits(number.word) == 3 && (number.word.size() == 3 || &number == &group.back());
         });
}

std::string_view spanning(std::span<const ChainTokenizer::Number> numbers) {
  return {numbers.front().word.begin(), numbers.back().word.end()};
}

}  // namespace

std::size_t ChainTokenizer::after_blank_lines(std::size_t position) const {
  for (;;) {
    position = std::min(text_.find_first_not_of(" \t\f\v\r\n", position), text_.size());
    if (position == text_.size() || text_[position] != '#') return position;
    position = text_.find_first_of(kLineEnds, position);
  }
}

std::string_view ChainTokenizer::word_at(std::size_t position) const {
  const std::size_t end = text_.find_first_of(kWordEnds, position);
  return text_.substr(position, std::max<std::size_t>(end - position, 1));
}

void ChainTokenizer::skip_blanks() {
  position_ = std::min(text_.find_first_not_of(kBlanks, position_), text_.size());
  if (brackets_ + parentheses_ == 0) return;
  const std::size_t next = after_blank_lines(position_);
  if (brackets_ > 0 || !is_step_(word_at(next))) position_ = next;
}

std::string_view ChainTokenizer::peek() {
  skip_blanks();
  const std::string_view next = word_at(position_);
  return next.find_first_of("\r\n|#)") == 0 ? next.substr(0, 0) : next;
}

std::string_view ChainTokenizer::word() {
  const std::string_view next = peek();
  position_ += next.size();
  return next;
}

bool ChainTokenizer::next_step() {
  for (;; ++position_) {
    position_ = after_blank_lines(position_);
    if (position_ == text_.size()) return false;
    if (text_[position_] == ')' && parentheses_ == 0)
      throw_parse_error(word_at(position_), "this ')' closes nothing");
    if (text_[position_] != '|') return text_[position_] != ')';
  }
}

void ChainTokenizer::name_step(std::size_t number, std::string_view name) {
  step_number_ = number;
  step_name_ = name;
}

void ChainTokenizer::end_step() {
  if (!peek().empty()) expected("'|' or the end of the line");
}

void ChainTokenizer::open() {
  if (!accept("(")) expected("'('");
  ++parentheses_;
}

void ChainTokenizer::close() {
  if (position_ == text_.size()) expected("')'");
  ++position_;
  --parentheses_;
}

bool ChainTokenizer::accept(std::string_view keyword) {
  const std::string_view next = peek();
  if (next.size() != keyword.size() || lower_case(next) != keyword) return false;
  position_ += next.size();
  return true;
}

std::size_t ChainTokenizer::choice(std::span<const std::string_view> choices) {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (accept(choices[i])) return i;
  }
  expected(fmt::format("{}{}", choices.size() > 1 ? "one of " : "", fmt::join(choices, ", ")));
}

std::string ChainTokenizer::path() {
  if (peek().empty()) expected("a path");
  const char first = text_[position_];
  if (first == '"' || first == '\'') {
    const std::size_t end = text_.find(first, position_ + 1);
    if (end == kNowhere) throw_parse_error(word_at(position_), "this quote is never closed");
    const std::size_t start = std::exchange(position_, end + 1) + 1;
    return std::string(text_.substr(start, end - start));
  }
  const std::size_t end = text_.find_first_of(parentheses_ > 0 ? " \t\r\n|)" : " \t\r\n|", position_);
  const std::size_t start = std::exchange(position_, std::min(end, text_.size()));
  return std::string(text_.substr(start, position_ - start));
}

// A group is numbers joined by commas with no space, which is how one number may also be written.
void ChainTokenizer::check_commas(std::span<const Number> numbers, bool one_would_do) const {
  while (!numbers.empty()) {
    std::size_t size = 1;
    for (; size < numbers.size(); ++size) {
      if (std::string_view(numbers[size - 1].word.end(), numbers[size].word.begin()) != ",") break;
    }
    const auto group = numbers.first(size);
    const bool padded = std::ranges::any_of(group, [](const Number& n) { return n.word.starts_with('0'); });
    if (may_be_thousands(group) && (size == 2 || padded || one_would_do)) {
      throw_parse_error(
          spanning(group),
          fmt::format("{} may hold thousands commas or a decimal comma. Write one number without commas, "
                      "or several with spaces",
                      quote(spanning(group))));
    }
    if (may_be_decimal(group)) {
      throw_parse_error(
          spanning(group),
          fmt::format("{} may hold a decimal comma. Write one number with a point, or two with a space",
                      quote(spanning(group))));
    }
    numbers = numbers.subspan(size);
  }
}

std::vector<ChainTokenizer::Number> ChainTokenizer::all_numbers() {
  constexpr std::size_t kMostNeeded = 64;
  std::vector<Number> found;
  for (bool after_comma = true; found.size() < kMostNeeded;) {
    const std::string_view next = peek();
    if (next == "[") {
      ++brackets_;
    } else if (next == "]" && brackets_ > 0) {
      --brackets_;
    } else if (next == ",") {
      if (after_comma) expected("a number");
    } else if (const auto number = as_number(next)) {
      if (!std::isfinite(number->value))
        throw_parse_error(next, fmt::format("{} is not finite", quote(next)));
      found.push_back(*number);
    } else {
      break;
    }
    after_comma = next == "," || next == "[";
    position_ += next.size();
  }
  return found;
}

std::vector<ChainTokenizer::Number> ChainTokenizer::numbers(std::initializer_list<std::size_t> counts,
                                                            std::string_view names, std::size_t first_angle,
                                                            std::size_t end_of_angles) {
  std::vector<Number> found = all_numbers();
  check_commas(found, std::min(counts) == 1);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool angle = i >= first_angle && i < end_of_angles;
    if (found[i].has_unit && !angle)
      throw_parse_error(found[i].word, "this is not an angle, so it takes no unit");
  }
  if (brackets_ > 0) expected("a number or ']'");
  if (std::ranges::find(counts, found.size()) == counts.end()) {
    const std::string wanted =
        fmt::format("{} number{} ({})", fmt::join(counts, " or "), std::max(counts) > 1 ? "s" : "", names);
    if (found.empty() || (!peek().empty() && found.size() < std::max(counts))) expected(wanted);
    throw_parse_error(spanning(found), fmt::format("expected {}, found {}", wanted, found.size()));
  }
  return found;
}

std::vector<double> ChainTokenizer::values(std::initializer_list<std::size_t> counts,
                                           std::string_view names) {
  std::vector<double> plain;
  for (const Number& number : numbers(counts, names)) plain.push_back(number.value);
  return plain;
}

void ChainTokenizer::expected(std::string_view what) {
  const std::string_view next = peek();
  throw_parse_error(
      next, fmt::format("expected {}, found {}", what, next.empty() ? "the end of the step" : quote(next)));
}

void ChainTokenizer::throw_parse_error(std::string_view word, std::string_view message) const {
  constexpr std::size_t kContext = 50;
  const auto at = static_cast<std::size_t>(word.data() - text_.data());
  const std::size_t line_start = text_.substr(0, at).find_last_of(kLineEnds) + 1;
  const std::size_t start = std::max(line_start, at - std::min(at, kContext));
  const std::size_t end = std::min({text_.find_first_of(kLineEnds, at), at + (2 * kContext), text_.size()});
  const std::size_t marks = std::max<std::size_t>(std::min(word.size(), end - at), 1);
  std::string place = fmt::format("step {}", std::max<std::size_t>(step_number_, 1));
  if (!step_name_.empty()) place += fmt::format(" ({})", step_name_);
  if (line_start > 0) place += fmt::format(", line {}", std::ranges::count(text_.substr(0, at), '\n') + 1);
  throw_error(Cause::kBadChain, "{}: {}\n  {}\n  {}{}", place, message,
              replace_control_characters(text_.substr(start, end - start)), std::string(at - start, ' '),
              std::string(marks, '^'));
}

}  // namespace vexform
