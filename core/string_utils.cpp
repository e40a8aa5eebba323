#include "vexform/core/string_utils.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace vexform {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::optional<double> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto result = fast_float::from_chars(word.begin(), word.end(), value);
  if (result.ec == std::errc::invalid_argument || result.ptr != word.end()) return std::nullopt;
  return value;
}

std::string_view trim_whitespace(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 128 && std::isalnum(byte) != 0) || std::string_view("-._~").contains(c);
    encoded += plain ? std::string{c} : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    unsigned char byte = 0;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escaped ? static_cast<char>(byte) : text[at];
    at += escaped ? 2 : 0;
  }
  return decoded;
}

std::string replace_control_characters(std::string_view text) {
  std::string shown(text);
  std::ranges::replace(shown, '\t', ' ');
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  // UTF-8 encodes the C1 controls, U+0080 to U+009F, as 0xC2 and then the code.
  for (std::size_t i = shown.find('\xC2'); i != std::string::npos; i = shown.find('\xC2', i + 1)) {
    if ((shown[i + 1] & 0xE0) == 0x80) shown[i] = shown[i + 1] = '?';
  }
  return shown;
}

std::string quote(std::string_view word) {
  constexpr std::size_t kLongest = 60;
  return fmt::format("'{}{}'", replace_control_characters(word.substr(0, kLongest)),
                     word.size() > kLongest ? "..." : "");
}

}  // namespace vexform
