#pragma once

#include "vexform/client/formats/pass.h"

namespace vexform::formats {

/// What the vertices of a conversion have.
struct Schema {
  Scalar positions = Scalar::kFloat32;
  bool normals = false;
  std::vector<Column> columns;
};

/// Some of them, transformed. Each has x, y, z and one number more, and then three float32 of a normal.
struct Rows {
  const Schema& schema;
  const std::byte* geometry;
  const Vertices& source;

  static constexpr std::size_t stride_for(Scalar positions) { return (4 * size_of(positions)) + 12; }

  [[nodiscard]] std::uint64_t count() const { return source.chunk.count; }
  [[nodiscard]] const std::byte* position(std::uint64_t row) const {
    return geometry + (row * stride_for(schema.positions));
  }
  [[nodiscard]] const std::byte* normal(std::uint64_t row) const { return position(row + 1) - 12; }

  [[nodiscard]] const std::byte* cell(std::uint64_t row, const Column& column) const {
    const auto [array, offset] = column.place;
    return source.chunk.inputs[array] + (row * source.layout.input_strides()[array]) + offset;
  }
  [[nodiscard]] double value(std::uint64_t row, const Column& column) const {
    if (column.mask != 0)
      return (load<std::uint8_t>(cell(row, column)) & column.mask) >> std::countr_zero(column.mask);
    const Encoding& encoding = column.encoding;
    const double decoded = decode(encoding, 0, cell(row, column));
    // LAS can scale floats too, which `decode` does not.
    if (decoded == column.no_data) return NAN;
    return is_integer(encoding.type) || !encoding.scaled()
               ? decoded
               : std::fma(decoded, encoding.scale[0], encoding.bias[0]);
  }

  /// Stores a column in its own type, `stride` bytes apart.
  void pack(const Column& column, std::byte* to, std::size_t stride) const;

  /// The positions alone, end to end.
  [[nodiscard]] std::string packed_positions() const;

  /// Appends x, y and z as text, parted by spaces.
  void print_position(std::uint64_t row, std::string& text) const;
};

/// A format that others can be converted to. It gets all the vertices, then all the faces, and writes its
/// header last.
class Target {
 public:
  struct Abilities {
    bool faces = false;
    bool normals = false;
    bool doubles = true;
  };

  explicit Target(const Abilities& abilities) : can(abilities) {}
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// Those that it will write.
  [[nodiscard]] virtual std::vector<Column> choose(std::span<const Column> /*columns*/) const { return {}; }

  /// Its length may depend on the schema alone.
  [[nodiscard]] virtual std::string header(const Schema& schema, std::uint64_t vertices) const = 0;

  /// On any threads at once.
  [[nodiscard]] virtual std::string encode(const Rows& rows) const = 0;

  /// Takes what `encode` gave, in order, and returns what is to be written now.
  virtual std::string_view add_vertices(const std::string& encoded) { return encoded; }

  /// The bytes for some faces, whose indices have been checked. On any threads at once.
  [[nodiscard]] virtual std::string encode_faces(const Schema& /*schema*/, Faces& /*faces*/) const {
    return {};
  }

  /// Takes the faces as `encode_faces` left them, in order.
  virtual void add_faces(const Faces& /*faces*/) {}

  /// Returns false to have all the faces again, in place of those so far.
  virtual bool end_faces() { return true; }

  Abilities can;
};

}  // namespace vexform::formats
