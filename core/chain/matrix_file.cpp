#include "vexform/core/chain/matrix_file.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <map>
#include <system_error>

#include "vexform/core/chain/chain.h"
#include "vexform/core/error.h"
#include "vexform/core/file_descriptor.h"
#include "vexform/core/string_utils.h"

namespace vexform {
namespace {

// Where semicolons or tabs part the cells, a comma inside a cell is a decimal comma.
std::vector<std::string> cells_of(std::string_view line) {
  line = line.substr(0, line.find('#'));
  if (const std::size_t label = line.find_first_of(":="); label != std::string_view::npos) {
    line.remove_prefix(label + 1);  // As in KITTI's "Tr: 1 0 0 ...", or "T = [1 0 0 ...".
  }
  const bool decimal_commas = !line.contains('.') && split(line, ";\t").size() >= 3 &&
                              split(line, ";\t").size() == split(line, ";\t ").size();
  const std::vector<std::string_view> words = split(line, " \t;[]");
  if (!decimal_commas && !line.contains('.') && words.size() > 1) {
    for (const std::string_view word : words) {
      if (split(word, ",").size() != 2 || !parse_number(split(word, ",")[0])) continue;
      throw_error(Cause::kBadChain,
                  "{} may hold a decimal comma. Use decimal points, or semicolons between the numbers",
                  quote(word));
    }
  }
  std::vector<std::string> cells;
  for (const std::string_view cell : split(line, decimal_commas ? " \t;[]\"" : " \t;[]\",")) {
    std::string& copy = cells.emplace_back(cell);
    if (copy.ends_with(',')) copy.pop_back();
    std::ranges::replace(copy, ',', '.');
  }
  return cells;
}

// A first row with one mistyped number must not pass for a title.
bool is_title(const std::vector<std::string>& cells) {
  const auto numbers =
      std::ranges::count_if(cells, [](const std::string& cell) { return parse_number(cell).has_value(); });
  return !parse_number(cells[0]) && numbers < 2;
}

std::vector<std::vector<double>> rows_of(std::string_view text) {
  constexpr std::size_t kMostRows = 16;
  std::vector<std::vector<double>> rows;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.empty() || (rows.empty() && is_title(cells))) continue;
    std::vector<double>& row = rows.emplace_back();
    for (const std::string& cell : cells) {
      const auto value = parse_number(cell);
      if (!value || !std::isfinite(*value)) {
        throw_error(Cause::kBadChain, "row {}: {} is not a finite number", rows.size(), quote(cell));
      }
      row.push_back(*value);
    }
    if (row.size() != rows[0].size()) {
      throw_error(Cause::kBadChain, "row {} has {} numbers and row 1 has {}", rows.size(), row.size(),
                  rows[0].size());
    }
    if (rows.size() > kMostRows)
      throw_error(Cause::kBadChain, "over {} rows; expected one matrix", kMostRows);
  }
  return rows;
}

// A key whose value is not all numbers gets none.
std::map<std::string, std::vector<double>> parse_keyed_numbers(std::string_view text) {
  std::map<std::string, std::vector<double>> values;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::size_t key_end = line.substr(0, line.find('#')).find_first_of(":=");
    if (key_end == std::string_view::npos) continue;
    std::vector<double>& numbers = values[std::string(trim_whitespace(line.substr(0, key_end)))];
    for (const std::string_view word : split(line.substr(key_end + 1), " \t"))
      numbers.push_back(parse_number(word).value_or(NAN));
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) numbers.clear();
  }
  return values;
}

// For a file of "key: numbers" or "key = numbers" lines: returns the selected matrix, or else the only one. R
// comes with T.
std::optional<Matrix> find_keyed_matrix(std::string_view text, std::string_view selected_key) {
  auto values = parse_keyed_numbers(text);
  if (values.size() < 2 && selected_key.empty()) return std::nullopt;
  std::vector<std::string> keys;
  for (const auto& [key, numbers] : values) {
    if (!selected_key.empty() && key != selected_key) continue;
    if (numbers.size() == 9 || numbers.size() == 12 || numbers.size() == 16) keys.push_back(key);
  }
  if (keys.empty() && !selected_key.empty())
    throw_error(Cause::kBadChain, "it has no key {} with 9, 12 or 16 numbers", quote(selected_key));
  if (keys.empty()) return std::nullopt;
  if (keys.size() > 1) {
    throw_error(Cause::kBadChain,
                "it has {} matrices, such as {} and {}; expected one, or 'key NAME' after the path",
                keys.size(), quote(keys[0]), quote(keys[1]));
  }
  Matrix matrix = matrix_from(values[keys[0]]);
  if (values[keys[0]].size() > 9) return matrix;
  if (keys[0] != "R" || values["T"].size() != 3)
    return selected_key.empty() ? std::nullopt : std::optional(matrix);
  for (std::size_t row = 0; row < 3; ++row) matrix[row][3] = values["T"][row];
  return matrix;
}

Matrix parse_matrix(std::string_view text, std::string_view key) {
  if (const std::optional<Matrix> matrix = find_keyed_matrix(text, key)) return *matrix;
  const std::vector<std::vector<double>> rows = rows_of(text);
  if (rows.empty()) throw_error(Cause::kBadChain, "it holds no numbers");
  const std::size_t height = rows.size();
  const std::size_t width = rows[0].size();
  const std::size_t count = height * width;
  const bool flat = std::min(height, width) == 1 && (count == 16 || count == 12 || count == 9);
  if (!flat && !(height >= 3 && height <= width && width <= 4)) {
    throw_error(Cause::kBadChain,
                "it has {} rows of {} numbers; expected one 4x4, 3x4 or 3x3 matrix, with decimal points",
                height, width);
  }
  const std::vector<double> unit_w = {0, 0, 0, 1};
  if (height == 3 && rows.back() == unit_w)
    throw_error(Cause::kBadChain, "it has 3 rows and ends in 0 0 0 1, so a row is missing");
  if (height == 4 && rows[0] == std::vector<double>{0, 1, 2, 3} && rows.back() != unit_w) {
    throw_error(Cause::kBadChain,
                "its first row, 0 1 2 3, looks like column numbers. Save it without a header");
  }
  std::vector<double> numbers;
  for (const auto& row : rows) numbers.append_range(row);
  return matrix_from(numbers);
}

}  // namespace

Matrix matrix_from(std::span<const double> numbers, bool by_columns) {
  const std::size_t height = numbers.size() == 16 ? 4 : 3;
  const std::size_t width = numbers.size() / height;
  Matrix m = kIdentity;
  for (std::size_t r = 0; r < height; ++r) {
    for (std::size_t c = 0; c < width; ++c)
      m[r][c] = numbers[by_columns ? (c * height) + r : (r * width) + c];
  }
  return m;
}

Matrix read_matrix_file(const std::filesystem::path& path, std::string_view key) {
  const std::string text = read_chain_file(path);
  return with_error_context(replace_control_characters(path.string()),
                            [&] { return parse_matrix(without_byte_order_mark(text), key); });
}

std::string read_chain_file(const std::filesystem::path& path) {
  std::string text = read_file(path, kMaxChainBytes, Cause::kBadChain, Cause::kBadChain);
  if (text.contains('\0'))
    throw_error(Cause::kBadChain, "{} is not UTF-8 or ASCII text", replace_control_characters(path.string()));
  return text;
}

}  // namespace vexform
