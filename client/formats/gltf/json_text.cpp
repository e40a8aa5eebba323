#include "vexform/client/formats/gltf/json_text.h"

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// Where the value that starts at `at` ends.
std::size_t end_of_value(std::string_view text, std::size_t at) {
  if (!std::string_view("{[\"").contains(text[at])) return text.find_first_of(",]} \t\r\n", at);
  bool in_string = false;
  for (std::size_t depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string && c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if ((c == '{' || c == '[') && ++depth > kMaxJsonDepth)
      throw_error(Cause::kBadData, "its JSON is nested more than {} deep", kMaxJsonDepth);
    if (c == '}' || c == ']') --depth;
    if (depth == 0) return at + 1;
  }
  return text.size();
}

class Respeller {
 public:
  explicit Respeller(std::string_view text) : text_(text) {}

  std::string run(const Json& before, const Json& after) {
    at_ = text_.find('{');
    out_ = text_.substr(0, at_);
    value(before, after);
    return out_.append(text_.substr(at_));
  }

 private:
  std::string_view take_until(std::size_t end) {
    const std::size_t start = std::exchange(at_, end);
    return text_.substr(start, end - start);
  }

  std::string_view take_spaces() { return take_until(text_.find_first_not_of(kSpaces, at_)); }
  std::string_view take_value() { return take_until(end_of_value(text_, at_)); }

  void value(const Json& before, const Json& after) {
    const char first = text_[at_];
    if (before == after) {
      out_ += take_value();
    } else if (before.type() == after.type() &&
               (after.is_object() ? first == '{' : after.is_array() && first == '[')) {
      container(before, after);
    } else {
      take_value();
      out_ += after.dump();
    }
  }

  // New items follow the old, indented as the last of those.
  void container(const Json& before, const Json& after) {
    out_ += take_until(at_ + 1);
    std::size_t written = 0;
    std::string_view indent;
    std::string_view spaces = take_spaces();
    const auto begin_item = [&] { out_.append(written++ > 0 ? "," : "").append(indent); };
    for (std::size_t index = 0; text_[at_] != '}' && text_[at_] != ']'; ++index) {
      indent = spaces;
      after.is_object() ? old_member(before, after, begin_item)
                        : old_element(before, after, index, begin_item);
      spaces = take_spaces();
      if (text_[at_] != ',') continue;
      ++at_;
      spaces = take_spaces();
    }
    for (std::size_t index = written; after.is_array() && index < after.size(); ++index) {
      begin_item();
      out_ += after[index].dump();
    }
    for (auto item = after.begin(); after.is_object() && item != after.end(); ++item) {
      if (before.contains(item.key())) continue;
      begin_item();
      out_.append(Json(item.key()).dump()).append(":").append(item->dump());
    }
    out_.append(spaces).append(take_until(at_ + 1));
  }

  void old_member(const Json& before, const Json& after, const std::function<void()>& begin_item) {
    const std::size_t start = at_;
    const auto name = Json::parse(take_value()).get<std::string>();
    at_ = text_.find_first_not_of(kSpaces, text_.find(':', at_) + 1);
    if (!after.contains(name)) {
      take_value();
      return;
    }
    begin_item();
    out_ += text_.substr(start, at_ - start);
    value(member(before, name), member(after, name));
  }

  void old_element(const Json& before, const Json& after, std::size_t index,
                   const std::function<void()>& begin_item) {
    if (index >= std::min(before.size(), after.size())) {
      take_value();
      return;
    }
    begin_item();
    value(before[index], after[index]);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string out_;
};

}  // namespace

Json parse_json(std::string_view text) {
  const std::size_t start = without_byte_order_mark(text).find_first_not_of(kSpaces);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw_error(Cause::kBadData, "it is UTF-16; save it as UTF-8");
  if (start == std::string_view::npos || without_byte_order_mark(text)[start] != '{')
    throw_error(Cause::kBadData, "it is neither a JSON object nor GLB");
  end_of_value(text, text.find('{'));  // Copying and comparing recurse.
  return Json::parse(text);
}

std::string respell_json(std::string_view text, const Json& before, const Json& after) {
  return Respeller(text).run(before, after);
}

const Json& member(const Json& object, std::string_view name) {
  static const Json kNone;
  const auto found = object.find(name);
  return found != object.end() ? *found : kNone;
}

const Json::array_t& list(const Json& object, std::string_view name) {
  static const Json::array_t kNone;
  const Json& found = member(object, name);
  if (!found.is_null() && !found.is_array()) throw_error(Cause::kBadData, "{} is not a list", quote(name));
  return found.is_null() ? kNone : found.get_ref<const Json::array_t&>();
}

std::uint64_t whole(const Json& number, std::string_view name) {
  if (number.is_null()) throw_error(Cause::kBadData, "{} is missing", quote(name));
  const double value = number.is_number() ? number.get<double>() : -1;
  if (!(value >= 0 && value <= 0x1p48 && value == std::trunc(value)))
    throw_error(Cause::kBadData, "{} is {}, where a whole number belongs", quote(name), quote(number.dump()));
  return static_cast<std::uint64_t>(value);
}

std::uint64_t whole_member(const Json& object, std::string_view name, std::optional<std::uint64_t> absent) {
  return absent && member(object, name).is_null() ? *absent : whole(member(object, name), name);
}

}  // namespace vexform::formats::gltf
