#include "vexform/client/formats/xyz/sample.h"

#include "vexform/core/string_utils.h"

namespace vexform::formats::xyz {
namespace {

constexpr std::size_t kSampleBytes = 256 << 10;
constexpr std::size_t kSampleRows = 100;

// A tab at either end may bound an empty cell.
std::string_view without_spaces(std::string_view line) {
  line.remove_prefix(line.find_first_not_of(' '));
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

// Up to where enough of them look like rows.
std::vector<std::string_view> first_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t rows = 0; rows < kSampleRows && !text.empty();) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (std::ranges::all_of(line, is_space)) continue;
    lines.push_back(without_spaces(line));
    const std::size_t digits = std::ranges::count_if(line, [](char c) { return c >= '0' && c <= '9'; });
    rows += !is_comment(lines.back()) && digits >= 2 ? 1 : 0;
  }
  return lines;
}

// The right separator finds the most numbers. Of two that find as many, it is the one whose rows are even.
std::pair<std::size_t, bool> merit_of(std::span<const Sample::Line> lines) {
  std::size_t numbers = 0;
  std::size_t width = 0;
  bool even = true;
  for (const Sample::Line& line : lines) {
    if (is_comment(line.text) || line.numeric() < 2) continue;
    numbers += line.numeric();
    even = even && (width == 0 || width == line.cells.size());
    width = line.cells.size();
  }
  return {numbers, even};
}

// A damaged first row must be taken for a row, and refused: as a title it would stay where it was.
bool is_row(const Sample::Line& line, const Sample::Line& typical) {
  if (is_comment(line.text) || line.numeric() < 2) return false;
  if (line.numbers[0]) return true;
  if (line.cells.size() == typical.cells.size() && line.numeric() + 1 >= typical.numeric()) return true;
  return !typical.numbers[0] && line.numeric() >= 3;
}

}  // namespace

Sample::Line split_line(std::string_view text, char between) {
  Sample::Line line{text};
  std::string copy(text);
  Cells cells(copy, {between});
  for (const bool any = cells.start_line(); any && cells.more();) {
    const std::string& cell = line.cells.emplace_back(view(cells.next()));
    Typed number;
    const bool numeric = parse_cell(cell, '.', number) || parse_cell(cell, ',', number);
    line.numbers.push_back(numeric ? std::optional(number) : std::nullopt);
  }
  return line;
}

Sample::Sample(const InputFile& file) : start_(file, kSampleBytes) {
  std::string_view text = std::string_view(start_.head).substr(start_.offset);
  if (file.size() > start_.head.size()) text = text.substr(0, text.find_last_of("\r\n") + 1);
  const std::vector<std::string_view> texts = first_lines(text);
  std::optional<std::pair<std::size_t, bool>> best;
  for (const char between : kSeparators) {
    if (between != ' ' && !text.contains(between)) continue;
    std::vector<Line> lines;
    for (const std::string_view line : texts) lines.push_back(split_line(line, between));
    if (best && merit_of(lines) <= best) continue;
    best = merit_of(lines);
    lines_ = std::move(lines);
    between_ = between;
  }
  const auto is_numeric = [](const Line& line) { return !is_comment(line.text) && line.numeric() >= 2; };
  const auto typical = std::ranges::find_if(lines_.rbegin(), lines_.rend(), is_numeric);
  if (typical == lines_.rend() && file.size() > start_.head.size())
    throw_error(Cause::kBadData, "no line in its first {} KiB has the numbers of a point",
                kSampleBytes >> 10);
  while (first_row_ < lines_.size() && (typical == lines_.rend() || !is_row(lines_[first_row_], *typical)))
    ++first_row_;
  lines_.erase(std::remove_if(lines_.begin() + first_row_, lines_.end(), std::not_fn(is_numeric)),
               lines_.end());
}

std::uint64_t Sample::rows_offset() const {
  if (rows().empty()) return start_.head.size();
  return std::max(start_.head.find_last_of("\r\n", offset_of(rows()[0])) + 1, start_.offset);
}

}  // namespace vexform::formats::xyz
