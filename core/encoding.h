#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#include "vexform/core/matrix_types.h"

/// Marks small functions that the host and the device share.
#ifdef __CUDACC__
#define VEXFORM_INLINE __host__ __device__ __forceinline__
#else
#define VEXFORM_INLINE inline __attribute__((always_inline))
#endif

namespace vexform {

static_assert(std::endian::native == std::endian::little);

// The order is that of the wire's ScalarType.
enum class Scalar : std::uint8_t {
  kFloat32,
  kFloat64,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
};

/// Calls `visitor` with a zero of the C++ type that `type` names.
template <class Visitor>
VEXFORM_INLINE constexpr decltype(auto) visit_scalar(Scalar type, const Visitor& visitor) {
  switch (type) {
    case Scalar::kFloat32: return visitor(float{});
    case Scalar::kFloat64: return visitor(double{});
    case Scalar::kInt8: return visitor(std::int8_t{});
    case Scalar::kUint8: return visitor(std::uint8_t{});
    case Scalar::kInt16: return visitor(std::int16_t{});
    case Scalar::kUint16: return visitor(std::uint16_t{});
    case Scalar::kInt32: return visitor(std::int32_t{});
    case Scalar::kUint32: return visitor(std::uint32_t{});
    case Scalar::kInt64: return visitor(std::int64_t{});
    default: return visitor(std::uint64_t{});
  }
}

constexpr std::uint32_t size_of(Scalar type) {
  return visit_scalar(type, [](auto zero) -> std::uint32_t { return sizeof(zero); });
}

constexpr bool is_integer(Scalar type) { return type > Scalar::kFloat64; }

constexpr std::string_view name_of(Scalar type) {
  constexpr std::array<std::string_view, 10> kNames = {"float32", "float64", "int8",   "uint8", "int16",
                                                       "uint16",  "int32",   "uint32", "int64", "uint64"};
  return kNames[static_cast<std::size_t>(type)];
}

/// How the components of an attribute are stored.
struct Encoding {
  Scalar type = Scalar::kFloat32;
  bool big_endian = false;

  /// Integers stand for `stored * scale + bias`, by axis; components past z use z's.
  /// Floats take neither.
  Vec3 scale = {1, 1, 1};
  Vec3 bias = {0, 0, 0};

  [[nodiscard]] constexpr bool scaled() const { return scale != Vec3{1, 1, 1} || bias != Vec3{0, 0, 0}; }
  bool operator==(const Encoding&) const = default;
};

template <class T>
VEXFORM_INLINE T reverse_bytes(T value) {
  // Compilers turn the shifts into one byte-swap instruction.
  std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t> bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  if constexpr (sizeof(T) == 8) {
    bits = bits << 32 | bits >> 32;
    bits = (bits & 0x0000FFFF0000FFFF) << 16 | (bits & 0xFFFF0000FFFF0000) >> 16;
    bits = (bits & 0x00FF00FF00FF00FF) << 8 | (bits & 0xFF00FF00FF00FF00) >> 8;
  } else {
    bits = bits << 24 | (bits & 0xFF00) << 8 | (bits & 0xFF0000) >> 8 | bits >> 24;
    bits >>= 32 - (8 * sizeof(T));
  }
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

/// Reads a T at any alignment.
template <class T>
VEXFORM_INLINE T load(const std::byte* from, bool big_endian = false) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return big_endian ? reverse_bytes(value) : value;
}

/// Writes a T at any alignment.
template <class T>
VEXFORM_INLINE void store(std::byte* to, T value, bool big_endian = false) {
  if (big_endian) value = reverse_bytes(value);
  std::memcpy(to, &value, sizeof(T));
}

/// The range of an integer type, cut to the integers that a double holds exactly.
template <class T>
inline constexpr double kLowest =
    sizeof(T) == 8 && std::is_signed_v<T> ? -0x1p53 : static_cast<double>(std::numeric_limits<T>::min());
template <class T>
inline constexpr double kHighest =
    sizeof(T) == 8 ? 0x1p53 : static_cast<double>(std::numeric_limits<T>::max());

/// The value of one component. T is the type that `encoding` names.
template <class T>
VEXFORM_INLINE double decode_as(const Encoding& encoding, std::size_t component, const std::byte* from) {
  const auto stored = static_cast<double>(load<T>(from, encoding.big_endian));
  if constexpr (std::is_integral_v<T>) {
    const std::size_t axis = component < 2 ? component : 2;
    return std::fma(stored, encoding.scale[axis], encoding.bias[axis]);
  } else {
    return stored;
  }
}

/// Stores one component, rounded to nearest. Integers saturate: callers test the range first.
template <class T>
VEXFORM_INLINE void encode_as(const Encoding& encoding, std::size_t component, double value, std::byte* to) {
  if constexpr (std::is_integral_v<T>) {
    const std::size_t axis = component < 2 ? component : 2;
    value = std::rint((value - encoding.bias[axis]) / encoding.scale[axis]);
    value = value > kLowest<T> ? value : kLowest<T>;
    value = value < kHighest<T> ? value : kHighest<T>;
  }
  store(to, static_cast<T>(value), encoding.big_endian);
}

VEXFORM_INLINE double decode(const Encoding& encoding, std::size_t component, const std::byte* from) {
  return visit_scalar(encoding.type,
                      [&](auto zero) { return decode_as<decltype(zero)>(encoding, component, from); });
}

VEXFORM_INLINE void encode(const Encoding& encoding, std::size_t component, double value, std::byte* to) {
  visit_scalar(encoding.type, [&](auto zero) { encode_as<decltype(zero)>(encoding, component, value, to); });
}

/// The value that `value` has once it is stored and read back.
VEXFORM_INLINE double round_to_encoding(const Encoding& encoding, std::size_t component, double value) {
  std::array<std::byte, sizeof(double)> bytes{};
  encode(encoding, component, value, bytes.data());
  return decode(encoding, component, bytes.data());
}

/// The least value that rounds to infinity as a float32.
inline constexpr double kFloat32Limit = 0x1.ffffffp127;

template <class T>
struct OpenInterval {
  T low = 0;
  T high = 0;
};

/// The values that round to something that `encoding` can store.
VEXFORM_INLINE OpenInterval<double> get_representable_range(const Encoding& encoding, std::size_t component) {
  return visit_scalar(encoding.type, [&](auto zero) -> OpenInterval<double> {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) {
      const std::size_t axis = component < 2 ? component : 2;
      return {std::fma(kLowest<T> - 0.5, encoding.scale[axis], encoding.bias[axis]),
              std::fma(kHighest<T> + 0.5, encoding.scale[axis], encoding.bias[axis])};
    } else {
      constexpr double kLimit = sizeof(T) == 4 ? kFloat32Limit : std::numeric_limits<double>::infinity();
      return {-kLimit, kLimit};
    }
  });
}

}  // namespace vexform
