#pragma once

#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/ply/splats.h"
#include "vexform/core/layout.h"

namespace vexform::formats::ply {

/// Properties that together are a position, a normal, an auxiliary field or a part of a splat.
struct Geometry {
  Role role = Role::kXyz;
  std::vector<std::size_t> properties;
  Encoding input;  ///< float64 if the properties' types differ.
  Encoding output;
  bool mixed = false;
  std::uint16_t map_start = 0;  ///< For Role::kLinear.
  bool reshaped = false;        ///< Splats::reshape changes it, and not the engine.
};

/// The geometry of an element, position first. Throws Cause::kBadData where it is ambiguous or partial.
std::vector<Geometry> geometry_of(const Element& element, Storage storage);

/// What to do with one property.
struct Treatment {
  enum Kind : std::uint8_t {
    kKeep,
    kComponent,  ///< Of some Geometry.
    kColumn,     ///< A number of a vertex that a conversion wants.
    kCorners,    ///< A face's vertex indices.
    kPerCorner,  ///< A face's list with an equal share for each corner.
    kStrips,     ///< Triangle strips, parted by -1.
  };

  Kind kind = kKeep;
  std::size_t geometry = 0;
  std::size_t component = 0;
  std::size_t slot = 0;  ///< Among all the element's components, and then its columns.
};

/// What one pass does with one element.
struct Plan {
  Plan(const Header& header, const Element& element, Pass& pass);

  const Element& element;
  std::vector<Geometry> geometry;
  std::vector<Treatment> treatments;  ///< One for each property.
  std::size_t slots = 0;
  std::uint64_t vertex_count = 0;
  bool big_endian;

  /// Faces and strips are turned over. A face keeps its first corner and reverses the rest, so that
  /// a reader that splits it into a fan gets the same triangles.
  bool rewinds;
  bool wants_doubles;
  bool wants_faces;

  std::optional<Splats> splats;
  std::vector<double> maps;    ///< Of the geometry with Role::kLinear.
  bool has_viewpoint = false;  ///< As in FixedRecords.

  /// For records of `stride` bytes, from an attribute for each of `geometry`. It leaves out those that are
  /// reshaped, unless `all`.
  [[nodiscard]] Layout layout_of(std::size_t stride, const std::vector<Attribute>& attributes,
                                 bool all = false) const;

  /// What changes such records before the engine does. It is empty if nothing has to.
  [[nodiscard]] std::function<void(const Range&, std::byte*)> reshaping(
      std::size_t stride, const std::vector<Attribute>& attributes) const;

  /// The geometry as doubles, slot by slot, with its output as stored, or in double for text.
  [[nodiscard]] std::vector<Attribute> staged_attributes(bool text) const;
  [[nodiscard]] Layout staged_layout(bool text, bool all = false) const {
    return layout_of(slots * sizeof(double), staged_attributes(text), all);
  }

  /// Those that follow the geometry in that layout.
  [[nodiscard]] std::vector<Column> staged_columns() const;

  void check_index(std::int64_t index) const { formats::check_index(index, vertex_count); }

  /// How many items of a kPerCorner list belong to each corner: none, if it is one colour for the
  /// whole face. Throws if they do not divide evenly.
  [[nodiscard]] std::size_t items_per_corner(std::size_t property, std::size_t items,
                                             std::size_t corners) const;

  /// Checks the indices of a kStrips list, and turns its triangles over if `rewinds`.
  [[nodiscard]] std::vector<std::int64_t> treat_strips(std::size_t property,
                                                       const std::vector<std::int64_t>& indices) const;
};

/// Adds each triangle of a checked kStrips list as a face, but for those that repeat a corner.
void add_strips(std::span<const std::int64_t> indices, Faces& faces);

}  // namespace vexform::formats::ply
