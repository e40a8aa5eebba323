#include "vexform/client/formats/target.h"

#include <fmt/compile.h>

#include "vexform/client/formats/text/number_text.h"

namespace vexform::formats {
namespace {

template <Scalar kType>
void pack_positions(const Rows& rows, std::string& bytes) {
  constexpr std::size_t kSize = 3 * size_of(kType);
  bytes.resize(rows.count() * kSize);
  for (std::uint64_t row = 0; row < rows.count(); ++row)
    std::memcpy(&bytes[row * kSize], rows.geometry + (row * Rows::stride_for(kType)), kSize);
}

}  // namespace

// A value that keeps its type keeps its bits, which may be a packed colour.
void Rows::pack(const Column& column, std::byte* to, std::size_t stride) const {
  const bool as_it_is =
      column.encoding.type == column.type && !column.encoding.scaled() && column.mask == 0 && !column.no_data;
  visit_scalar(column.type, [&](auto zero) {
    using T = decltype(zero);
    for (std::uint64_t row = 0; row < count(); ++row, to += stride) {
      as_it_is ? store(to, load<T>(cell(row, column), column.encoding.big_endian))
               : encode_as<T>({column.type}, 0, value(row, column), to);
    }
  });
}

std::string Rows::packed_positions() const {
  std::string bytes;
  schema.positions == Scalar::kFloat32 ? pack_positions<Scalar::kFloat32>(*this, bytes)
                                       : pack_positions<Scalar::kFloat64>(*this, bytes);
  return bytes;
}

void Rows::print_position(std::uint64_t row, std::string& text) const {
  std::array<char, 3 * kMaxNumberText> line;
  char* end = line.data();
  if (schema.positions == Scalar::kFloat32) {
    const auto number = [&](std::size_t axis) { return load<float>(position(row) + (axis * sizeof(float))); };
    end = fmt::format_to(end, FMT_COMPILE("{} {} {} "), number(0), number(1), number(2));
  } else {
    std::array<Rounded, 3> numbers;
    for (std::size_t axis = 0; axis < 3; ++axis)
      numbers[axis] = with_clean_digits(load<double>(position(row) + (axis * sizeof(double))));
    std::array<Spelling, 3> spellings;
    spell(numbers, spellings.data());
    for (const Spelling& spelling : spellings) {
      end = spelling.append(end);
      *end++ = ' ';
    }
  }
  text.append(line.data(), end - 1);
}

}  // namespace vexform::formats
