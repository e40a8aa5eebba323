#include "vexform/client/formats/ply/header.h"

#include <algorithm>
#include <charconv>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::ply {
namespace {

using HeaderLine = std::vector<std::string_view>;

// In the order of Scalar, whose own names are the other spelling.
constexpr std::array<std::string_view, 10> kOldTypeWords = {"float",  "double", "char", "uchar", "short",
                                                            "ushort", "int",    "uint", "int64", "uint64"};

Scalar read_type(std::string_view word) {
  const std::string lower = lower_case(word);
  for (std::size_t i = 0; i < kOldTypeWords.size(); ++i) {
    if (lower == kOldTypeWords[i] || lower == name_of(static_cast<Scalar>(i))) return static_cast<Scalar>(i);
  }
  throw_error(Cause::kBadData, "unknown type {}", quote(word));
}

Storage read_format(const HeaderLine& words) {
  constexpr std::array<std::string_view, 3> kNames = {"ascii", "binary_little_endian", "binary_big_endian"};
  const auto* name = std::ranges::find(kNames, lower_case(words.size() > 1 ? words[1] : ""));
  if (name == kNames.end())
    throw_error(Cause::kBadData, "the format is not ascii, binary_little_endian or binary_big_endian");
  return static_cast<Storage>(name - kNames.begin());
}

Element read_element(const HeaderLine& words, std::string_view text) {
  if (words.size() != 3) throw_error(Cause::kBadData, "expected 'element NAME COUNT'");
  Element element{.name = lower_case(words[1]),
                  .count_offset = static_cast<std::size_t>(words[2].data() - text.data()),
                  .count_length = words[2].size()};
  if (std::from_chars(words[2].begin(), words[2].end(), element.count) !=
      std::from_chars_result{words[2].end(), {}}) {
    throw_error(Cause::kBadData, "{} is not a count", quote(words[2]));
  }
  return element;
}

Property read_property(const HeaderLine& words, std::string_view text) {
  const bool list = words.size() > 1 && lower_case(words[1]) == "list";
  const std::size_t type = list ? 3 : 1;
  if (words.size() < type + 2)
    throw_error(Cause::kBadData, "expected 'property TYPE NAME' or 'property list COUNT_TYPE TYPE NAME'");
  // CloudCompare once wrote names with spaces.
  const std::string type_name = lower_case(words[type]);
  const bool is_half = type_name == "half" || type_name == "float16";
  const Scalar scalar = is_half ? Scalar::kUint16 : read_type(type_name == "bool" ? "uint8" : words[type]);
  Property property{lower_case({words[type + 1].begin(), words.back().end()}), scalar, std::nullopt,
                    static_cast<std::size_t>(words[type].data() - text.data()), words[type].size()};
  property.is_half = is_half;
  if (list) {
    property.count_type = read_type(words[2]);
    if (!is_integer(*property.count_type))
      throw_error(Cause::kBadData, "a list's count must be an integer, not {}", quote(words[2]));
  }
  return property;
}

// Returns whether the line ends the header.
bool read_line(const HeaderLine& words, std::string_view text, Header& header, bool& has_format) {
  const std::string keyword = words.empty() ? "comment" : lower_case(words[0]);
  if (keyword == "format") {
    header.storage = read_format(words);
    has_format = true;
  } else if (keyword == "element") {
    header.elements.push_back(read_element(words, text));
  } else if (keyword == "property") {
    if (header.elements.empty()) throw_error(Cause::kBadData, "a property comes before any element");
    header.elements.back().properties.push_back(read_property(words, text));
  } else if (keyword == "end_header") {
    if (!has_format) throw_error(Cause::kBadData, "the header has no format line");
    return true;
  } else if (keyword == "comment" && words.size() > 2 && lower_case(words[1]) == "texturefile") {
    header.texture_names.emplace_back(words[2].begin(), words.back().end());
  } else if (keyword != "comment" && keyword != "obj_info" && !header.elements.empty()) {
    // Before the first element it is a remark. Later it could be a misspelled property.
    throw_error(Cause::kBadData, "unknown keyword {}", quote(words[0]));
  }
  return false;
}

// Nothing if `text` ends before the header does.
std::optional<Header> parse(std::string_view text) {
  std::size_t start = text.size() - without_byte_order_mark(text).size();
  Header header;
  bool has_format = false;
  for (std::size_t line = 1;; ++line) {
    const std::size_t end = text.find_first_of("\r\n", start);
    const HeaderLine words = split(text.substr(start, end - start), " \t");
    if (line == 1 && (words.size() != 1 || lower_case(words[0]) != "ply")) {
      throw_error(Cause::kBadData, "it is not a PLY file: its first line is not 'ply' in ASCII");
    }
    if (end == std::string_view::npos) return std::nullopt;
    // The data may start with a line feed, so one after a carriage return counts only where it did before.
    const bool pair = text.substr(end, 2) == "\r\n";
    if (line == 1 && text[end] == '\r' && !pair) header.line_end = '\r';
    start = end + (pair && header.line_end == '\n' ? 2 : 1);
    if (line > 1 && with_error_context(fmt::format("line {}", line),
                                       [&] { return read_line(words, text, header, has_format); })) {
      header.text = text.substr(0, start);
      return header;
    }
  }
}

}  // namespace

Header read_header(const InputFile& file) {
  for (const std::size_t size : {std::size_t{16} << 10, kMaxHeaderBytes}) {
    const std::string text = file.head(size);
    std::optional<Header> header = parse(text);
    if (header && (header->text.size() < text.size() || text.size() == file.size()))
      return *std::move(header);
  }
  if (file.size() > kMaxHeaderBytes)
    throw_error(Cause::kBadData, "there is no end_header in the first {} bytes", kMaxHeaderBytes);
  throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, inside the header", file.size());
}

std::string_view type_word(Scalar type, std::string_view replaced) {
  const bool numbered = replaced.find_first_of("0123456789") != std::string_view::npos;
  return numbered ? name_of(type) : kOldTypeWords[static_cast<std::size_t>(type)];
}

}  // namespace vexform::formats::ply
