#include "vexform/client/formats/naming.h"

#include <algorithm>

#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

// normal_x, NormalX and "normal x" are all nx.
std::string short_name(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::string_view stem = std::string_view(lower).substr(0, lower.size() - 1);
  return stem == "normal" || stem == "normal_" || stem == "normal " ? std::string{'n', lower.back()} : lower;
}

std::vector<std::size_t> find_columns(const std::vector<std::string>& names,
                                      std::span<const std::string_view> wanted, const Namer& namer) {
  std::vector<std::size_t> columns;
  for (const std::string_view name : wanted) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) continue;
    if (std::ranges::count(names, name) > 1) throw_error(namer.cause, "{} names {} twice", namer.who, name);
    if (name != wanted[columns.size()])
      throw_error(namer.cause, "{} names {} but not {}", namer.who, name, wanted[columns.size()]);
    columns.push_back(found - names.begin());
  }
  return columns;
}

constexpr auto kPositionNames = std::to_array<std::string_view>({"x", "y", "z", "w"});
constexpr auto kNormalNames = std::to_array<std::string_view>({"nx", "ny", "nz"});

}  // namespace

std::vector<Group> groups_of(std::span<const std::string> names, const Namer& namer) {
  std::vector<std::string> plain(names.size());
  std::ranges::transform(names, plain.begin(), short_name);
  const auto position = find_columns(plain, std::span(kPositionNames).first(namer.knows_w ? 4 : 3), namer);
  if (position.size() < 2) throw_error(namer.cause, "{} must name x and y", namer.who);
  std::vector<Group> groups = {
      {std::array{Role::kXy, Role::kXyz, Role::kXyzw}[position.size() - 2], position}};
  const auto normal = find_columns(plain, kNormalNames, namer);
  if (normal.size() == 3) groups.push_back({Role::kNormal, normal});
  if (normal.size() % 3 != 0)
    throw_error(namer.cause, "{} must name all of nx, ny and nz, or none", namer.who);
  return groups;
}

std::vector<std::string> column_names(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view name : split(list, ", ")) names.push_back(lower_case(name));
  return names;
}

bool is_grouped(std::span<const Group> groups, std::size_t column) {
  return std::ranges::any_of(
      groups, [&](const Group& group) { return std::ranges::contains(group.columns, column); });
}

bool names_geometry(std::string_view name) {
  const std::string plain = short_name(name);
  return std::ranges::contains(kPositionNames, plain) || std::ranges::contains(kNormalNames, plain);
}

}  // namespace vexform::formats
