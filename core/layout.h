#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vexform/core/encoding.h"

namespace vexform {

// Sized so that a whole layout is about 4 KiB, and can be a CUDA kernel's parameter.
inline constexpr std::size_t kMaxArrays = 8;
inline constexpr std::size_t kMaxAttributes = 13;
inline constexpr std::size_t kMaxComponents = 7;  ///< The third band of spherical harmonics.
inline constexpr std::size_t kMaxPassthroughRanges = 20;
inline constexpr std::size_t kMaxMapEntries = 100;
inline constexpr std::size_t kMaxRecordBytes = 65535;

/// What an attribute means, which picks its rule. The order is that of the wire's Role.
enum class Role : std::uint8_t {
  kXy,         ///< A position in the plane z = 0.
  kXyz,        ///< A position.
  kXyzw,       ///< A homogeneous position; w = 0 is a vector.
  kDirection,  ///< Keeps its length: a velocity, an offset.
  kNormal,     ///< Stays perpendicular to the surface, and comes out unit length.
  kTangent,    ///< A direction that comes out unit length.
  kTangent4,   ///< A tangent and its handedness, which a mirror negates.
  kLinear,     ///< Multiplied by a k×k map of its own, not by the chain.
};

constexpr bool is_position(Role role) { return role <= Role::kXyzw; }

/// The number of components of every role but kLinear.
constexpr std::size_t components_of(Role role) {
  if (role == Role::kXy) return 2;
  return role == Role::kXyzw || role == Role::kTangent4 ? 4 : 3;
}

/// A byte in each record of one array.
struct FieldLocation {
  std::uint16_t array = 0;
  std::uint16_t offset = 0;

  bool operator==(const FieldLocation&) const = default;
};

/// Where an attribute's components are, and how they are stored. No alignment is needed.
struct AttributeStorage {
  Encoding encoding;
  std::array<FieldLocation, kMaxComponents> locations{};

  /// Components that follow one another from `first`.
  static AttributeStorage adjacent(const Encoding& encoding, FieldLocation first = {});

  /// Whether the first `component_count` components are consecutive in one array.
  [[nodiscard]] bool is_adjacent(std::size_t component_count) const {
    for (std::size_t c = 1; c < component_count; ++c) {
      if (locations[c].array != locations[0].array ||
          locations[c].offset != locations[c - 1].offset + size_of(encoding.type))
        return false;
    }
    return true;
  }
};

struct Attribute {
  Role role = Role::kXyz;
  std::uint8_t map_order = 0;   ///< kLinear only: k.
  std::uint16_t map_start = 0;  ///< kLinear only: where its rows begin in the layout's maps.
  AttributeStorage input;
  AttributeStorage output;

  [[nodiscard]] constexpr std::size_t components() const {
    return role == Role::kLinear ? map_order : components_of(role);
  }

  /// Adjacent native components at `offset`, which keep their type unless `output` names another.
  static Attribute at(std::uint16_t offset, Role role, Scalar type, std::optional<Scalar> output = {});
};

/// Bytes that hold no geometry and are copied as they are.
struct PassthroughRange {
  FieldLocation from;
  FieldLocation to;
  std::uint16_t size = 0;

  bool operator==(const PassthroughRange&) const = default;
};

/// One attribute in an array of its own, for Layout::arrays. A stride of 0 means packed.
struct ArraySpec {
  Role role = Role::kXyz;
  Scalar type = Scalar::kFloat32;
  std::optional<Scalar> output_type;
  std::uint32_t input_stride = 0;
  std::uint32_t output_stride = 0;
};

/// The views of a job's data, less their base addresses, which each Chunk brings.
///
/// Record i of array a starts at `base[a] + i * stride[a]`. An output byte that belongs to no
/// attribute or passage is never written. Construction checks everything and throws
/// Cause::kBadArgument, so an engine that is given enough bytes cannot step outside them.
class Layout {
 public:
  Layout(std::vector<std::uint32_t> input_strides, std::vector<std::uint32_t> output_strides,
         std::vector<Attribute> attributes, std::vector<PassthroughRange> passthrough_ranges = {},
         std::vector<double> maps = {});

  /// One array that holds one attribute and nothing else.
  static Layout packed(Role role, Scalar type, std::optional<Scalar> output_type = {});

  /// One array of interleaved records whose other bytes pass through. The places of the outputs
  /// are worked out here: each component is replaced where it stands, and what follows moves up.
  static Layout records(std::size_t stride, std::vector<Attribute> attributes, std::vector<double> maps = {});

  /// An array for each attribute, such as positions and normals.
  static Layout arrays(const std::vector<ArraySpec>& arrays);

  [[nodiscard]] std::span<const std::uint32_t> input_strides() const { return input_strides_; }
  [[nodiscard]] std::span<const std::uint32_t> output_strides() const { return output_strides_; }
  [[nodiscard]] std::span<const Attribute> attributes() const { return attributes_; }
  [[nodiscard]] std::span<const PassthroughRange> passthrough_ranges() const { return passthrough_ranges_; }
  [[nodiscard]] std::span<const double> maps() const { return maps_; }

  /// The first position, at which normals and directions are taken to be. Null if there is none.
  [[nodiscard]] const Attribute* position() const { return position_ ? &attributes_[*position_] : nullptr; }

  [[nodiscard]] std::size_t count_positions() const {
    return std::ranges::count_if(attributes_, is_position, &Attribute::role);
  }

  /// The bytes from the base of an array to the last one that `count` records use.
  [[nodiscard]] std::uint64_t input_span(std::size_t array, std::uint64_t count) const;
  [[nodiscard]] std::uint64_t output_span(std::size_t array, std::uint64_t count) const;

  /// The strides added up: the memory that one record takes.
  [[nodiscard]] std::size_t input_bytes() const { return input_bytes_; }
  [[nodiscard]] std::size_t output_bytes() const { return output_bytes_; }

  /// Every output lies where its input does, so the work can be done in place.
  [[nodiscard]] bool supports_in_place() const { return supports_in_place_; }

  /// Every byte of every output record is written.
  [[nodiscard]] bool fills_output() const { return fills_output_; }

 private:
  std::vector<std::uint32_t> input_strides_;
  std::vector<std::uint32_t> output_strides_;
  std::vector<Attribute> attributes_;
  std::vector<PassthroughRange> passthrough_ranges_;
  std::vector<double> maps_;
  std::array<std::uint32_t, kMaxArrays> input_extents_{};
  std::array<std::uint32_t, kMaxArrays> output_extents_{};
  std::size_t input_bytes_;
  std::size_t output_bytes_;
  std::optional<std::size_t> position_;
  bool supports_in_place_ = false;
  bool fills_output_ = false;
};

}  // namespace vexform
