#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "vexform/core/layout.h"

namespace vexform {

/// The type in which a transform is computed. The order is that of the wire's Arithmetic.
enum class Arithmetic : std::uint8_t {
  kFloat64,  ///< Each result is rounded once, to its output type.
  kFloat32,  ///< The matrix is rounded to float32, and so is the result of each operation.
};

inline constexpr auto kArithmeticNames = std::to_array<std::string_view>({"float64", "float32"});

/// Returns the arithmetic that is used for `layout`. kFloat32 applies only if every attribute is float32 in
/// both the input and the output, because it would discard the precision of any other type.
inline Arithmetic select_arithmetic(Arithmetic requested, const Layout& layout) {
  const auto is_float32 = [](const Attribute& attribute) {
    return attribute.input.encoding.type == Scalar::kFloat32 &&
           attribute.output.encoding.type == Scalar::kFloat32;
  };
  return requested == Arithmetic::kFloat32 && std::ranges::all_of(layout.attributes(), is_float32)
             ? Arithmetic::kFloat32
             : Arithmetic::kFloat64;
}

}  // namespace vexform
