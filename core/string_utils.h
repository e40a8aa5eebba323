#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vexform {

/// ASCII letters in lower case, whatever the locale.
std::string lower_case(std::string_view text);

/// The non-empty runs of `text` between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// `text` without the white space around it.
std::string_view trim_whitespace(std::string_view text);

/// `text` without a leading UTF-8 byte-order mark.
std::string_view without_byte_order_mark(std::string_view text);

/// The number that all of `word` spells, NaN and infinity included. Ignores the locale.
std::optional<double> parse_number(std::string_view word);

/// As in a URL: all but letters, digits and `-._~` become %XX.
std::string percent_encoded(std::string_view text);

/// A % that two hexadecimal digits do not follow stays.
std::string percent_decoded(std::string_view text);

/// `text` with control characters replaced, so that a terminal or a log shows it as plain text.
std::string replace_control_characters(std::string_view text);

/// A user's word for a message: printable, in single quotes, and cut short if long.
std::string quote(std::string_view word);

}  // namespace vexform
