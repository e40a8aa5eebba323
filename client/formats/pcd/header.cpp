#include "vexform/client/formats/pcd/header.h"

#include "vexform/client/formats/text/words.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::pcd {
namespace {

constexpr std::size_t kMaxHeaderBytes = 64 << 10;

std::string in_capitals(std::string word) {
  for (char& c : word) c -= 'a' - 'A';
  return word;
}

std::uint64_t whole_number(std::string_view word, const std::string& keyword) {
  std::uint64_t value = 0;
  if (std::from_chars(word.begin(), word.end(), value) != std::from_chars_result{word.end(), {}})
    throw_error(Cause::kBadData, "{} in its {} line is not a whole number", quote(word),
                in_capitals(keyword));
  return value;
}

Scalar type_named(std::string_view letter, std::uint64_t size) {
  constexpr std::string_view kLetters = "ffiuiuiuiu";  // In the order of Scalar.
  for (std::size_t i = 0; i < kLetters.size(); ++i) {
    const auto type = static_cast<Scalar>(i);
    if (lower_case(letter) == kLetters.substr(i, 1) && size_of(type) == size) return type;
  }
  throw_error(Cause::kBadData, "it has a field of TYPE {} and SIZE {}, which is no number", quote(letter),
              size);
}

}  // namespace

Header::Header(const InputFile& file) : text(file.head(kMaxHeaderBytes)) {
  std::size_t at = text.size() - without_byte_order_mark(text).size();
  if (const std::size_t end = text.find_first_of("\r\n");
      end != std::string::npos && text.compare(end, 2, "\r\n") != 0)
    line_end = text[end];
  while (!values_.contains("data")) {
    const std::size_t end = text.find(line_end, at);
    if (end == std::string::npos) {
      throw_error(Cause::kBadData, "{}",
                  file.size() <= kMaxHeaderBytes
                      ? "it is truncated, or is no PCD file: its header has no whole DATA line"
                      : "it is no PCD file: it starts with no header that has a DATA line");
    }
    const std::string_view line = trim_whitespace(std::string_view(text).substr(at, end - at));
    const std::string_view keyword = line.substr(0, line.find_first_of(" \t"));
    const std::string_view rest = trim_whitespace(line.substr(keyword.size()));
    if (!rest.empty())
      values_[lower_case(keyword)] = {static_cast<std::uint64_t>(rest.data() - text.data()), rest.size()};
    at = end + 1;
  }
  text.resize(at);
  const auto* name = std::ranges::find(kStorageNames, lower_case(words("data").at(0)));
  if (name == kStorageNames.end())
    throw_error(Cause::kBadData, "its DATA is {}, not ascii, binary or binary_compressed",
                quote(words("data")[0]));
  storage = static_cast<Storage>(name - kStorageNames.begin());
  read_members();
  if (!number("width") && !number("points"))
    throw_error(Cause::kBadData, "its header has neither WIDTH nor POINTS");
  height = number("height").value_or(1);
  width = number("width").value_or(number("points").value_or(0));
  if (__builtin_mul_overflow(width, height, &points) || number("points").value_or(points) != points)
    throw_error(Cause::kBadData, "its POINTS is not its WIDTH times its HEIGHT");
}

void Header::read_members() {
  const std::vector<std::string_view> names = words(values_.contains("fields") ? "fields" : "columns");
  if (names.empty()) throw_error(Cause::kBadData, "its header has no FIELDS");
  const auto list = [&](const std::string& keyword, std::string_view otherwise) {
    std::vector<std::string_view> items = words(keyword);
    if (items.empty()) items.assign(names.size(), otherwise);
    if (items.size() != names.size())
      throw_error(Cause::kBadData, "its {} line has {} values for {} FIELDS", in_capitals(keyword),
                  items.size(), names.size());
    return items;
  };
  const auto sizes = list("size", "4");
  const auto types = list("type", "F");
  const auto counts = list("count", "1");
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Scalar type = type_named(types[i], whole_number(sizes[i], "size"));
    const std::uint64_t count = std::min(whole_number(counts[i], "count"), kMaxRecordBytes);
    members.push_back({names[i] == "_" ? "" : lower_case(names[i]), Encoding{type}, count * size_of(type)});
  }
}

std::vector<std::string_view> Header::words(const std::string& keyword) const {
  const auto found = values_.find(keyword);
  if (found == values_.end()) return {};
  return split(std::string_view(text).substr(found->second.first, found->second.count), " \t");
}

std::optional<std::uint64_t> Header::number(const std::string& keyword) const {
  const auto found = words(keyword);
  return found.empty() ? std::nullopt : std::optional(whole_number(found[0], keyword));
}

std::string Header::with(const std::map<std::string, std::string>& changes) const {
  std::multimap<std::uint64_t, std::pair<std::uint64_t, std::string>, std::greater<>> edits;
  const std::size_t last =
      text.rfind(line_end, values_.at(values_.contains("points") ? "points" : "data").first) + 1;
  const std::string ending = text.ends_with("\r\n") ? "\r\n" : std::string(1, line_end);
  for (const auto& [keyword, value] : changes) {
    if (const auto found = values_.find(keyword); found != values_.end()) {
      edits.insert({found->second.first, {found->second.count, value}});
    } else {
      edits.insert({last, {0, fmt::format("{} {}{}", in_capitals(keyword), value, ending)}});
    }
  }
  std::string changed = text;
  for (const auto& [at, edit] : edits) changed.replace(at, edit.first, edit.second);
  return changed;
}

}  // namespace vexform::formats::pcd
