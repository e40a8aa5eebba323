#include "vexform/client/cli/arguments.h"

#include <cmath>

#include "vexform/core/chain/matrix_file.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::cli {

Chain read_chain(const std::vector<std::string>& texts) {
  Chain chain;
  for (const std::string& text : texts) {
    if (!text.starts_with('@')) {
      chain.then(Chain::parse(text));
      continue;
    }
    const std::string content = read_chain_file(text.substr(1));
    chain.then(with_error_context(replace_control_characters(text.substr(1)),
                                  [&] { return Chain::parse(content); }));
  }
  return chain;
}

std::uint64_t read_count(std::string_view option, std::string_view text) {
  const std::size_t suffix =
      text.empty() ? std::string::npos : std::string_view("kmg").find(lower_case(text).back());
  const auto number = parse_number(text.substr(0, text.size() - (suffix == std::string::npos ? 0 : 1)));
  const double count = std::round(number.value_or(-1) * std::pow(1000.0, suffix + 1));
  if (!(count >= 0 && count <= 1e15))
    throw_error(Cause::kBadArgument, "{}: {} is not a count, such as 2000000 or 2M", option, quote(text));
  return static_cast<std::uint64_t>(count);
}

ImageSize read_size(std::string_view text) {
  const std::vector<std::string_view> words = split(text, "xX*, ×");
  const auto side = [&](std::size_t i) {
    const double number = words.size() == 2 ? parse_number(words[i]).value_or(-1) : -1;
    if (!(number >= 0 && number <= kHighest<std::uint32_t> && number == std::trunc(number)))
      throw_error(Cause::kBadArgument, "--size: {} is not a width and a height, such as 1920x1080",
                  quote(text));
    return static_cast<std::uint32_t>(number);
  };
  return {side(0), side(1)};
}

Bounds read_box(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ", \t");
  if (words.size() != 6)
    throw_error(Cause::kBadArgument, "--box: expected six numbers, as in -1,-1,0,1,1,2, and found {}",
                words.size());
  Bounds box;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.min[axis] = read_number("--box", words[axis]);
    box.max[axis] = read_number("--box", words[3 + axis]);
  }
  return box;
}

double read_number(std::string_view option, std::string_view text) {
  const std::optional<double> number = parse_number(text);
  if (!number) throw_error(Cause::kBadArgument, "{}: {} is not a number", option, quote(text));
  return *number;
}

}  // namespace vexform::cli
