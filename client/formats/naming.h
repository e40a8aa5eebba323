#pragma once

#include <span>
#include <string>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/layout.h"

// Which of a table's named columns are geometry.

namespace vexform::formats {

/// Columns that together are one attribute.
struct Group {
  Role role = Role::kXyz;
  std::vector<std::size_t> columns;
  std::uint16_t map_start = 0;  ///< For Role::kLinear.

  [[nodiscard]] Attribute make_attribute(const AttributeStorage& input,
                                         const AttributeStorage& output) const {
    return {role, static_cast<std::uint8_t>(role == Role::kLinear ? columns.size() : 0), map_start, input,
            output};
  }
};

/// Who named the columns, for errors. Only a user can say that w is the homogeneous one, and not a weight.
struct Namer {
  std::string_view who;
  Cause cause;
  bool knows_w = false;
};

inline constexpr Namer kByOption = {"--columns", Cause::kBadArgument, true};
inline constexpr Namer kByHeader = {"its header", Cause::kBadData};

/// The position, and then the normal if there is one. Letter case does not matter.
std::vector<Group> groups_of(std::span<const std::string> names, const Namer& namer);

/// From a list as the user types it.
std::vector<std::string> column_names(std::string_view list);

bool is_grouped(std::span<const Group> groups, std::size_t column);

/// Whether a name is that of a component of a position or a normal.
bool names_geometry(std::string_view name);

}  // namespace vexform::formats
