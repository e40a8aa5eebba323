#pragma once

#include "vexform/client/formats/naming.h"
#include "vexform/client/formats/pass.h"

// The geometry that a record holds besides its position and its normal, recognized by name in every format.

namespace vexform::formats {

/// The auxiliary fields that one transform changes.
struct AuxiliaryFields {
  /// A viewpoint has Role::kXyz and is last. Those with Role::kLinear refer to `maps`.
  std::vector<Group> groups;
  std::vector<double> maps;
  std::vector<std::string> notes;

  [[nodiscard]] bool has_viewpoint() const { return !groups.empty() && groups.back().role == Role::kXyz; }

  /// Returns an attribute for each group that is transformed where it is stored. `columns` are those that
  /// were named. Throws unless the columns of a group have one type, which can hold a fraction.
  [[nodiscard]] std::vector<Attribute> make_attributes(std::span<const Column> columns) const;
};

/// Finds the fields among `names` that the transform of `setup` changes. A name that is not available, such
/// as that of a position, must be empty. Throws Cause::kBadData for a field that cannot hold its result.
AuxiliaryFields find_auxiliary_fields(std::span<const std::string> names, const Pass::Setup& setup,
                                      bool is_ply = false);
AuxiliaryFields find_auxiliary_fields(std::span<const Column> columns, const Pass::Setup& setup);

/// Does the same for a pass that writes, and gives it the notes. Finds nothing for a pass that reads.
AuxiliaryFields plan_auxiliary_fields(std::span<const std::string> names, Pass& pass, bool is_ply = false);
AuxiliaryFields plan_auxiliary_fields(std::span<const Column> columns, Pass& pass);

/// Returns Layout::records for a FixedRecords or a VariableRecords. It declares a viewpoint as a direction,
/// because the positions of one Layout must all have the same type.
Layout make_record_layout(std::size_t stride, std::vector<Attribute> attributes, std::vector<double> maps,
                          bool has_viewpoint);

/// Returns the scale at which a unit vector spans the range of `type`, which is int8 or int16.
inline double get_unit_vector_scale(Scalar type) {
  return 1 / (type == Scalar::kInt8 ? kHighest<std::int8_t> : kHighest<std::int16_t>);
}

/// Whether a field of three numbers with this name is an auxiliary vector.
bool is_vector_name(std::string_view name);

}  // namespace vexform::formats
