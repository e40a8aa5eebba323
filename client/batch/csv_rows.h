#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {

/// The rows of RFC 4180, with any line ends, and with the spaces around a cell dropped.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator) : text_(text), ends_{separator, '\r', '\n'} {}

  /// Skips those that are empty or comments. Empty at the end.
  std::vector<std::string> next() {
    std::vector<std::string> cells;
    while (!text_.empty() && (cells.empty() || cells[0].starts_with('#'))) {
      line_ = lines_;
      for (cells.assign(1, cell()); take(ends_[0]);) cells.push_back(cell());
      take('\r');
      take('\n');
      ++lines_;
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
    }
    return !cells.empty() && cells[0].starts_with('#') ? std::vector<std::string>() : cells;
  }

  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  bool take(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  std::string_view take_until(std::string_view ends) {
    const std::string_view taken = text_.substr(0, text_.find_first_of(ends));
    text_.remove_prefix(taken.size());
    return taken;
  }

  std::string cell() {
    while (take(' ')) {
    }
    std::string value;
    for (bool first = true; take('"'); first = false) {
      value.append(first ? "" : "\"").append(take_until("\""));
      if (!take('"')) throw_error(Cause::kBadData, "line {}: a quote is never closed", line_);
    }
    lines_ += std::ranges::count(value, '\n');
    return std::string(trim_whitespace(value.append(take_until(ends_))));
  }

  std::string_view text_;
  std::string ends_;
  std::size_t lines_ = 1;
  std::size_t line_ = 1;
};

}  // namespace vexform::batch
