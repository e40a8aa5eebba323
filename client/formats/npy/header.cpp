#include "vexform/client/formats/npy/header.h"

#include <algorithm>
#include <charconv>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 1 << 20;

// In the order of Scalar.
constexpr std::array<std::string_view, 10> kCodes = {"f4", "f8", "i1", "u1", "i2",
                                                     "u2", "i4", "u4", "i8", "u8"};

// The text from the value of `key` in a Python dict to the dict's end.
std::string_view value_of(std::string_view dict, std::string_view key) {
  const std::size_t colon = dict.find(':', dict.find(key));
  const std::size_t start = colon == std::string_view::npos ? colon : dict.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) throw_error(Cause::kBadData, "its header has no '{}'", key);
  return dict.substr(start);
}

std::optional<Encoding> number_type(std::string_view type) {
  const auto* code =
      type.find_first_of("<>|=") == 0 ? std::ranges::find(kCodes, type.substr(1)) : kCodes.end();
  if (code == kCodes.end()) return std::nullopt;
  return Encoding{static_cast<Scalar>(code - kCodes.begin()), type[0] == '>'};
}

Encoding read_type(std::string_view value) {
  const std::string_view type = value.substr(1, value.find(value[0], 1) - 1);
  const std::optional<Encoding> encoding = number_type(type);
  if (!encoding)
    throw_error(Cause::kBadData, "its type is {}, not float32, float64 or an integer", quote(type));
  return *encoding;
}

std::vector<std::uint64_t> read_shape(std::string_view value) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == std::string_view::npos)
    throw_error(Cause::kBadData, "its shape is not a tuple");
  std::vector<std::uint64_t> shape;
  for (const std::string_view word : split(value.substr(0, end), "(, L")) {  // Python 2 wrote 3L.
    if (std::from_chars(word.begin(), word.end(), shape.emplace_back()) !=
        std::from_chars_result{word.end(), {}}) {
      throw_error(Cause::kBadData, "{} in its shape is not a length", quote(word));
    }
  }
  return shape;
}

// The list of a structured type, whose items are (name, type) or (name, type, shape).
class FieldList {
 public:
  FieldList(std::string_view text, std::string_view value) : start_(text.data()), rest_(value) {}

  std::vector<NamedField> read(int depth = 0) {
    if (depth > 16 || !take('[')) refuse();
    std::vector<NamedField> fields;
    for (; take('('); take(',')) add_field(fields, depth);
    if (!take(']')) refuse();
    return fields;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  [[noreturn]] void refuse() const {
    throw_error(Cause::kBadData, "its structured type cannot be read at {}", quote(rest_));
  }

  bool comes(char c) {
    rest_ = trim_whitespace(rest_);
    return rest_.starts_with(c);
  }

  bool take(char c) {
    if (!comes(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view quoted() {
    take('u');  // Python 2.
    const std::size_t end = comes('\'') || comes('"') ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse();
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  // As in "<f4", "|S8", "<U5" and "<M8[ns]".
  static std::uint32_t bytes_of(std::string_view type) {
    std::uint16_t count = 0;
    if (type.size() < 3 || type[1] == 'O' || std::from_chars(&type[2], type.end(), count).ec != std::errc())
      throw_error(Cause::kBadData, "a field has the type {}, which has no fixed size", quote(type));
    return type[1] == 'U' ? 4 * count : count;
  }

  void add_field(std::vector<NamedField>& fields, int depth) {
    const bool titled = take('(');
    if (titled && (quoted(), !take(','))) refuse();
    NamedField field{{std::string(quoted())}};
    if ((titled && !take(')')) || !take(',')) refuse();
    Member& member = field.member;
    if (comes('[')) {
      for (const NamedField& inner : read(depth + 1)) member.size += inner.member.size;
    } else {
      const std::string_view type = quoted();
      field.type_offset = type.data() - start_;
      member.encoding = number_type(type);
      member.size = bytes_of(type);
    }
    if (take(',') && comes('(')) {
      const std::uint64_t items = elements_in(read_shape(rest_));
      member.size = std::min(elements_in(std::array{member.size, items}), kMaxRecordBytes);
      rest_.remove_prefix(rest_.find(')') + 1);
    }
    if (!take(')')) refuse();
    fields.push_back(std::move(field));
  }

  const char* start_;
  std::string_view rest_;
};

}  // namespace

Header read_header(const InputFile& file) {
  const std::string start = file.head(12);
  if (!start.starts_with(kMagic.substr(0, start.size())))
    throw_error(Cause::kBadData, "it is not an NPY file: it does not start with NumPy's mark");
  const auto need = [&](std::uint64_t size) {
    if (file.size() < size)
      throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, inside the header", file.size());
  };
  need(12);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3)
    throw_error(Cause::kBadData, "it has NPY version {}; expected 1 to 3", version);
  const auto* length = reinterpret_cast<const std::byte*>(&start[8]);
  const std::size_t dict_start = version == 1 ? 10 : 12;
  const std::size_t size =
      dict_start + (version == 1 ? load<std::uint16_t>(length) : load<std::uint32_t>(length));
  if (size > kMaxHeaderBytes)
    throw_error(Cause::kBadData, "its header is over {} bytes long", kMaxHeaderBytes);
  need(size);

  Header header{file.head(size)};
  const std::string_view dict = std::string_view(header.text).substr(dict_start);
  const std::string_view type = value_of(dict, "descr");
  std::string_view others = dict;
  if (type.starts_with('[')) {
    FieldList list(header.text, type);
    header.fields = list.read();
    if (header.fields.empty()) throw_error(Cause::kBadData, "its structured type has no fields");
    others = list.rest();  // A field may be called "shape".
  } else {
    header.encoding = read_type(type);
    header.type_offset = type.data() + 1 - header.text.data();
  }
  const std::string_view order = value_of(others, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False"))
    throw_error(Cause::kBadData, "its fortran_order is neither True nor False");
  const std::string_view shape = value_of(others, "shape");
  header.shape = read_shape(shape);
  header.shape_text = {static_cast<std::uint64_t>(shape.data() - header.text.data()), shape.find(')') + 1};
  return header;
}

std::uint64_t elements_in(std::span<const std::uint64_t> shape) {
  std::uint64_t product = 1;
  for (const std::uint64_t length : shape) {
    if (__builtin_mul_overflow(product, length, &product))
      throw_error(Cause::kBadData, "its shape overflows");
  }
  return product;
}

std::string resealed(std::string text) {
  text.erase(text.find_last_not_of(" \n") + 1);
  text.append(63 - (text.size() % 64), ' ').push_back('\n');
  auto* length = reinterpret_cast<std::byte*>(&text[8]);
  text[6] == 1 ? store<std::uint16_t>(length, text.size() - 10)
               : store<std::uint32_t>(length, text.size() - 12);
  return text;
}

std::string Header::widened() const {
  return std::string(text).replace(type_offset, 3, encoding.big_endian ? ">f8" : "<f8");
}

std::string type_code(const Encoding& encoding) {
  return fmt::format("{}{}", encoding.big_endian ? '>' : '<',
                     kCodes[static_cast<std::size_t>(encoding.type)]);
}

std::string matrix_header(const Encoding& encoding, std::uint64_t rows, std::size_t columns,
                          bool fortran_order) {
  constexpr std::size_t kDictBytes = 128 - 10;
  const std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}, {}), }}",
                                       type_code(encoding), fortran_order ? "True" : "False", rows, columns);
  return fmt::format("{}\x01{}{}{}{:<{}}\n", kMagic, '\0', static_cast<char>(kDictBytes), '\0', dict,
                     kDictBytes - 1);
}

}  // namespace vexform::formats::npy
