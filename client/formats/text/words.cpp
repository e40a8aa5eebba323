#include "vexform/client/formats/text/words.h"

#include "vexform/core/string_utils.h"

namespace vexform::formats {

TextStart::TextStart(const InputFile& file, std::size_t bytes)
    : head(file.head(bytes)), offset(head.size() - without_byte_order_mark(head).size()) {
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
    throw_error(Cause::kBadData, "it is UTF-16; save it as UTF-8");
  // Some writers end their text with zeros.
  if (const std::size_t zero = head.find('\0'); head.find_first_not_of('\0', zero) != std::string::npos)
    throw_error(Cause::kBadData, "it is not text: byte {} is zero", zero);
  if (std::ranges::count(head, '\r') > (2 * std::ranges::count(head, '\n'))) line_end = '\r';
}

std::string read_text(const std::filesystem::path& path) {
  constexpr std::uint64_t kMaxTextBytes = 1 << 30;
  const InputFile file(path);
  if (file.size() > kMaxTextBytes) throw_error(Cause::kBadData, "it is over {} bytes long", kMaxTextBytes);
  TextStart whole(file, file.size());
  return std::move(whole.head.erase(0, whole.offset));
}

VariableRecords::Cut cut_lines(std::span<const std::byte> bytes, const Dialect& dialect, std::uint64_t most,
                               bool at_end_of_file) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  VariableRecords::Cut cut;
  while (cut.records < most && cut.bytes < text.size()) {
    const std::size_t found = text.find(dialect.line_end, cut.bytes);
    if (found == std::string_view::npos && !at_end_of_file) break;
    const std::string_view line = text.substr(cut.bytes, found - cut.bytes);
    const std::size_t first = std::ranges::find_if_not(line, is_space) - line.begin();
    cut.records += first == line.size() || line[first] == dialect.comment ? 0 : 1;
    cut.bytes = std::min(cut.bytes + line.size() + 1, text.size());
  }
  return cut;
}

Word Words::rest() {
  while (at_ < end_ && (*at_ == ' ' || *at_ == '\t')) ++at_;
  char* start = at_;
  skip_line();
  char* stop = at_;
  while (stop > start && is_space(stop[-1])) --stop;
  return {start, stop};
}

void Words::refuse(std::span<const char> word, std::string_view wanted) {
  const bool comma = view(word).contains(',');
  throw_error(Cause::kBadData, "{} is not {}{}", quote(view(word)), wanted,
              comma ? "; this format has decimal points, and spaces between values" : "");
}

// Old Microsoft runtimes print what is not finite as 1.#IND, 1.#QNAN or 1.#INF.
const char* Words::end_odd_number(const char* stop, Typed& number) {
  const std::string_view rest = stop != nullptr ? std::string_view(stop, end_) : std::string_view();
  if (std::ranges::any_of(std::array{"#IN", "#QNA", "#SNA"},
                          [&](const char* start) { return rest.starts_with(start); }) &&
      stop[-1] == '.') {
    number.value *= rest.starts_with("#INF") ? INFINITY : NAN;
    return std::ranges::find_if(rest, is_space);
  }
  if (stop == nullptr || !ends_number(*stop)) refuse(next(), "a number");
  return stop;
}

// Steps over a backslash that ends its line, and over that end.
bool Words::join() {
  char* next = at_ + 1;
  while (next < end_ && (*next == ' ' || *next == '\t')) ++next;
  if (!dialect_.joins_lines || next >= end_ || (*next != '\r' && *next != '\n')) return false;
  at_ = next + (next + 1 < end_ && next[0] == '\r' && next[1] == '\n' ? 2 : 1);
  return true;
}

// NumPy's savetxt writes 3 as 3.000000e+00.
Word Words::next_whole_float(std::int64_t& value) {
  Typed number;
  const Word word = next_number(number);
  if (number.value != std::trunc(number.value) || std::abs(number.value) > 0x1p53)
    refuse(word, "a whole number");
  value = static_cast<std::int64_t>(number.value);
  return word;
}

void fail_at_line(const Error& error, const InputFile& file, std::uint64_t offset, char line_end,
                  std::string_view what) {
  throw_error(error.cause(), "line {}{}: {}", file.line_at(std::min(offset, file.size()), line_end),
              what.empty() ? "" : fmt::format(" (a {})", replace_control_characters(what)), error.what());
}

void reverse_corners(std::span<const Word> words, std::size_t share, std::string& held) {
  if (share == 0 || words.size() <= 2 * share) return;
  words = words.subspan(share);
  char* const start = words.front().data();
  held.assign(start, words.back().data() + words.back().size());
  const auto in_held = [&](const char* place) { return held.data() + (place - start); };
  char* to = start;
  for (std::size_t i = 0, group = words.size() - share, within = 0; i < words.size(); ++i) {
    const Word word = words[group + within];
    to = std::copy_n(in_held(word.data()), word.size(), to);
    if (i + 1 < words.size())
      to = std::copy(in_held(words[i].data() + words[i].size()), in_held(words[i + 1].data()), to);
    if (++within == share) {
      within = 0;
      group -= share;
    }
  }
}

}  // namespace vexform::formats
