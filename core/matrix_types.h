#pragma once

#include <array>
#include <cstdint>

namespace vexform {

using Vec3 = std::array<double, 3>;
using Vec4 = std::array<double, 4>;

/// Four rows. Vectors are columns, so the translation is `m[i][3]`.
using Matrix = std::array<Vec4, 4>;

inline constexpr Matrix kIdentity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

enum class Axis : std::uint8_t { kX, kY, kZ };

}  // namespace vexform
