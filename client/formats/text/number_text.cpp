#include "vexform/client/formats/text/number_text.h"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "vexform/core/encoding.h"

namespace vexform::formats {
namespace {

constexpr int kCleanDigits = 15;  // Up to here, a double has no digits that come from binary rounding.
constexpr int kReach = 22;        // Powers of ten up to here are exact.

constexpr auto kPowers = [] {
  std::array<double, (2 * kReach) + 1> powers{};
  double power = 1;
  for (int i = 0; i <= kReach; ++i, power *= 10) {
    powers[kReach + i] = power;
    powers[kReach - i] = 1 / power;
  }
  return powers;
}();

// The power of ten of a number's first digit.
int first_place(double value) {
  const double size = std::abs(value);
  if (!(size >= kPowers.front() && size < kPowers.back())) {
    return size > 0 && std::isfinite(size) ? static_cast<int>(std::floor(std::log10(size))) : kNoPlace;
  }
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52) - 1023;
  const int place = exponent * 1233 >> 12;  // 1233 / 4096 is just below log10(2).
  return place + static_cast<int>(size >= kPowers[kReach + place + 1]);
}

// The decimal digits of a number below 1e8, one to a byte, first digit first. It halves the number
// three times, in all the parts at once, dividing by multiplying.
std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = (number / 10000) | (number % 10000) << 32;
  const std::uint64_t hundreds = (fours * 10486) >> 20 & 0x0000007F0000007F;
  const std::uint64_t twos = hundreds | (fours - (100 * hundreds)) << 16;
  const std::uint64_t tens = (twos * 103) >> 10 & 0x000F000F000F000F;
  return tens | (twos - (10 * tens)) << 8;
}

// Sixteen digits, of which the last `decimals` follow the point.
void spell_digits(std::uint64_t high, std::uint64_t low, int decimals, Spelling& spelling) {
  constexpr std::uint64_t kZeros = 0x3030303030303030;
  const int leading = (std::countr_zero(high) + (high == 0 ? std::countr_zero(low) : 0)) / 8;
  const int trailing = (std::countl_zero(low) + (low == 0 ? std::countl_zero(high) : 0)) / 8;
  store(reinterpret_cast<std::byte*>(spelling.text.data()), high + kZeros);
  store(reinterpret_cast<std::byte*>(spelling.text.data() + 8), low + kZeros);
  const int whole = std::max(16 - leading - decimals, 1);
  spelling.whole = whole;
  spelling.start = 16 - decimals - whole;
  spelling.decimals = std::max(decimals - trailing, 0);
}

int last_clean_place(const Rounded& number) {
  return number.value == 0 ? 0 : std::max(number.place, first_place(number.value) - kCleanDigits + 1);
}

bool needs_every_digit(const Rounded& number) {
  return number.needed_place > kNoPlace / 2 &&
         first_place(number.value) - number.needed_place >= kCleanDigits;
}

// One that is huge or tiny, or is wanted to more digits than are clean.
void spell_unusual(const Rounded& number, Spelling& spelling) {
  const int digits = first_place(number.value) - last_clean_place(number) + 1;
  char* text = spelling.text.data();
  const char* end = needs_every_digit(number) || !std::isfinite(number.value)
                        ? fmt::format_to(text, FMT_COMPILE("{}"), number.value)
                        : fmt::format_to(text, FMT_COMPILE("{:.{}g}"), digits > 0 ? number.value : 0.0,
                                         std::max(digits, 1));
  spelling.start = spelling.decimals = 0;
  spelling.whole = end - text;
  spelling.negative = false;
}

// Of digits with no sign and no exponent.
int last_place_of(const char* text, const char* end) {
  while (text < end && *text != '.') ++text;
  return std::min(static_cast<int>(text + 1 - end), 0);
}

// `mark` is the "e" after the digits at `text`.
[[gnu::noinline]] const char* parse_scientific(const char* text, const char* mark, const char* end,
                                               Typed& number) {
  const char* stop = fast_float::from_chars(text, end, number.value).ptr;
  std::int16_t exponent = 0;
  if (stop > mark) std::from_chars(mark + (mark[1] == '+' ? 2 : 1), stop, exponent);
  number.last_place += exponent;
  return stop;
}

}  // namespace

// The sign is taken here, because a branch on it would be mispredicted half the time.
[[gnu::flatten]] const char* parse_typed(const char* text, const char* end, Typed& number) {
  const auto sign = static_cast<std::uint64_t>(*text == '-');
  text += sign + static_cast<std::uint64_t>(*text == '+');
  if (text == end || *text == '-') return nullptr;
  auto [stop, error] = fast_float::from_chars(text, end, number.value, fast_float::chars_format::fixed);
  if (error == std::errc::invalid_argument) return nullptr;
  number.last_place = last_place_of(text, stop);
  if (stop < end && (*stop == 'e' || *stop == 'E')) stop = parse_scientific(text, stop, end, number);
  number.value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(number.value) ^ sign << 63);
  return stop;
}

Rounded with_clean_digits(double value) { return {value, last_clean_place({value, kNoPlace}), kNoPlace}; }

void find_first_places(std::span<Typed> numbers) {
  for (Typed& number : numbers) number.first_place = first_place(number.value);
}

Accuracy::Accuracy(const Transform& transform, int digits) : digits_(digits), transform_(transform) {
  for (std::size_t r = 0; r < 3; ++r) {
    for (std::size_t c = 0; c < 3; ++c) gains_[r][c] = first_place(transform.matrix()[r][c]);
  }
}

Accuracy::Gains Accuracy::gains_at(std::span<const Typed> input, std::size_t axis, double result) const {
  const Matrix& m = transform_.matrix();
  double w = m[3][3];
  for (std::size_t c = 0; c < input.size(); ++c) w += m[3][c] * input[c].value;
  Gains gains{};
  for (std::size_t c = 0; c < 3; ++c) gains[c] = first_place((m[axis][c] - (result * m[3][c])) / w);
  return gains;
}

Rounded Accuracy::round_vector_component(std::span<const Typed> input, double result,
                                         double largest_result) const {
  const int first = std::ranges::max(input, {}, &Typed::first_place).first_place;
  const int last = std::ranges::min(input, {}, &Typed::last_place).last_place;
  const int digit_count = std::min(std::max(digits_ + 1, first - last + 1), kCleanDigits);
  return {result, first_place(largest_result) - digit_count + 1, kNoPlace};
}

Rounded Accuracy::unit_vector(std::span<const Typed> input, double result) const {
  int digits = digits_;
  for (const Typed& number : input) digits = std::max(digits, number.first_place - number.last_place + 1);
  return {result, -std::min(digits, kCleanDigits), kNoPlace};
}

// Most numbers are printed as scaled integers, which is several times as fast as printing a float.
// Their signs and lengths are as good as random, so nothing branches on those.
void spell(std::span<const Rounded> numbers, Spelling* spellings) {
  constexpr std::uint64_t kEight = 100'000'000;
  constexpr std::uint64_t kUnusual = ~std::uint64_t{0};
  std::array<std::uint64_t, kSpelledAtOnce> units;
  std::array<std::uint32_t, 2 * kSpelledAtOnce> halves;
  std::array<std::uint64_t, 2 * kSpelledAtOnce> digits;
  std::array<int, kSpelledAtOnce> decimals;

  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Rounded& number = numbers[i];
    const auto scale_to = [&](int place) {
      decimals[i] = std::clamp(-place, 0, kCleanDigits);
      const double scaled = std::abs(number.value) * kPowers[kReach + decimals[i]];
      const bool usual = scaled < kPowers[kReach + kCleanDigits] && place >= -kCleanDigits;
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative
      units[i] = usual ? static_cast<std::int64_t>(scaled + 0.5) : kUnusual;
    };
    scale_to(number.place);
    if (units[i] == kUnusual && !needs_every_digit(number)) scale_to(last_clean_place(number));
    halves[2 * i] = units[i] / kEight % kEight;
    halves[(2 * i) + 1] = units[i] % kEight;
  }
  for (std::size_t i = 0; i < 2 * numbers.size(); ++i) digits[i] = eight_digits(halves[i]);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (units[i] == kUnusual) {
      spell_unusual(numbers[i], spellings[i]);
    } else {
      spell_digits(digits[2 * i], digits[(2 * i) + 1], decimals[i], spellings[i]);
      spellings[i].negative =
          std::copysign(static_cast<double>(static_cast<std::int64_t>(units[i])), numbers[i].value) < 0;
    }
  }
}

}  // namespace vexform::formats
