#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "vexform/core/transform.h"

// Coordinates as text. A result is printed to the accuracy that its inputs were typed with, carried
// through the matrix: no less, as after a change from mm to m, and no 17 digits of noise either.
//
// Each step takes many numbers at once. One number is a long chain of dependent instructions, and
// only short loops let the processor work on several.

namespace vexform::formats {

/// Stands for the place of the first digit of zero, which has none.
inline constexpr int kNoPlace = -100000;

/// A number as it was typed.
struct Typed {
  double value = 0;
  int last_place = 0;   ///< The power of ten of its last digit.
  int first_place = 0;  ///< The same of its first digit that is not zero. Set by find_first_places.
};

/// Parses the number at `text`, which is before `end` and stops by it. Returns where it ends, or null.
const char* parse_typed(const char* text, const char* end, Typed& number);

void find_first_places(std::span<Typed> numbers);

/// The most characters that Spelling::append writes, scratch included.
inline constexpr std::size_t kMaxNumberText = 48;

/// A number's digits, ready to be put into a line.
struct Spelling {
  std::array<char, 48> text;
  std::uint8_t start;     ///< Of the digits before the point.
  std::uint8_t whole;     ///< How many there are.
  std::uint8_t decimals;  ///< How many more follow, after the point.
  bool negative;

  /// Returns the end.
  char* append(char* to) const {
    *to = '-';
    to += static_cast<int>(negative);
    std::memcpy(to, &text[start], 32);
    to[whole] = '.';
    std::memcpy(to + whole + 1, &text[start + whole], 16);
    return to + whole + decimals + static_cast<int>(decimals > 0);
  }
};

/// A number to print, and how far.
struct Rounded {
  double value = 0;
  int place = 0;         ///< The power of ten of the last digit that is wanted.
  int needed_place = 0;  ///< Past 15 digits, only as far as this is worth the noise.
};

/// With all the digits that are not the noise of binary rounding.
Rounded with_clean_digits(double value);

inline constexpr std::size_t kSpelledAtOnce = 128;

/// Spells up to kSpelledAtOnce numbers, without trailing zeros.
void spell(std::span<const Rounded> numbers, Spelling* spellings);

/// Decides how far the results of one transform are printed.
class Accuracy {
 public:
  /// A short input such as "1" is taken to have at least `digits` significant digits.
  Accuracy(const Transform& transform, int digits);

  /// `result` is coordinate `axis` of the image of the position `input`.
  [[nodiscard]] Rounded position(std::span<const Typed> input, std::size_t axis, double result) const {
    // The coarsest input decides, each scaled by how much the result depends on it. A zero is exact.
    const Gains gains = transform_.projective() ? gains_at(input, axis, result) : gains_[axis];
    Rounded rounded{result, kNoPlace, kNoPlace};
    for (std::size_t c = 0; c < input.size(); ++c) {
      const int typed = std::min(input[c].last_place, input[c].first_place);
      rounded.needed_place = std::max(rounded.needed_place, gains[c] + typed);
      const int taken = std::min({typed, input[c].first_place - digits_ + 1, -kLeastDecimals});
      rounded.place = std::max(rounded.place, gains[c] + taken);
    }
    return rounded;
  }

  /// `result` is a component of the unit vector made from `input`.
  [[nodiscard]] Rounded unit_vector(std::span<const Typed> input, double result) const;

  /// `result` is a component of a linear function of `input`, whose largest has the magnitude
  /// `largest_result`.
  [[nodiscard]] Rounded round_vector_component(std::span<const Typed> input, double result,
                                               double largest_result) const;

 private:
  // A round number in map coordinates, such as 4500000, is as exact as its neighbours.
  static constexpr int kLeastDecimals = 6;

  using Gains = std::array<int, 3>;  // The first place of a result's derivative by each input.

  [[nodiscard]] Gains gains_at(std::span<const Typed> input, std::size_t axis, double result) const;

  int digits_;
  Transform transform_;
  std::array<Gains, 3> gains_{};  // The same everywhere, unless the transform is projective.
};

}  // namespace vexform::formats
