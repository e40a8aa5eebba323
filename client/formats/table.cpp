#include "vexform/client/formats/table.h"

namespace vexform::formats {

Layout layout_between(const Table& from, const Table& to, std::span<const Group> groups,
                      std::vector<double> maps) {
  std::vector<Attribute> attributes;
  const auto add = [&](const Group& group) {
    const std::size_t first = group.columns[0];
    Attribute attribute = group.make_attribute({from.cells[first].encoding}, {to.cells[first].encoding});
    for (std::size_t c = 0; c < group.columns.size(); ++c) {
      attribute.input.locations[c] = from.cells[group.columns[c]].place;
      attribute.output.locations[c] = to.cells[group.columns[c]].place;
    }
    attributes.push_back(attribute);
  };
  std::ranges::for_each(groups, add);

  std::vector<PassthroughRange> passthrough_ranges;
  const auto follows = [&](FieldLocation place, FieldLocation start) {
    return place.array == start.array && place.offset == start.offset + passthrough_ranges.back().size;
  };
  for (std::size_t column = 0; column < from.cells.size(); ++column) {
    if (is_grouped(groups, column)) continue;
    const auto& [encoding, place] = from.cells[column];
    const Table::Cell& target = to.cells[column];
    if (encoding != target.encoding) {
      add({Role::kLinear, {column}, static_cast<std::uint16_t>(maps.size())});  // Its map multiplies by 1.
    } else if (!passthrough_ranges.empty() && follows(place, passthrough_ranges.back().from) &&
               follows(target.place, passthrough_ranges.back().to)) {
      passthrough_ranges.back().size += size_of(encoding.type);
    } else {
      passthrough_ranges.push_back({place, target.place, static_cast<std::uint16_t>(size_of(encoding.type))});
    }
  }
  if (attributes.size() > kMaxAttributes)
    throw_error(Cause::kBadData, "{} columns are too many to change their type", from.cells.size());
  if (attributes.size() > groups.size()) maps.push_back(1);
  return {from.strides, to.strides, std::move(attributes), std::move(passthrough_ranges), std::move(maps)};
}

std::optional<std::pair<std::uint64_t, double>> first_that_is_not_one(const Encoding& encoding,
                                                                      const std::byte* column,
                                                                      std::size_t stride,
                                                                      std::uint64_t rows) {
  return visit_scalar(encoding.type, [&](auto zero) -> std::optional<std::pair<std::uint64_t, double>> {
    for (std::uint64_t row = 0; row < rows; ++row) {
      const auto value = load<decltype(zero)>(column + (row * stride), encoding.big_endian);
      if (value != 1) return std::pair(row, static_cast<double>(value));
    }
    return std::nullopt;
  });
}

std::optional<std::uint64_t> first_that_does_not_fit(const Encoding& encoding, const std::byte* column,
                                                     std::size_t stride, std::uint64_t rows, Scalar type) {
  return visit_scalar(encoding.type, [&](auto zero) -> std::optional<std::uint64_t> {
    std::array<std::byte, sizeof(double)> stored{};
    const Encoding target{type};
    for (std::uint64_t row = 0; row < rows; ++row) {
      const long double value = load<decltype(zero)>(column + (row * stride), encoding.big_endian);
      encode(target, 0, static_cast<double>(value), stored.data());
      if (decode(target, 0, stored.data()) != value && !std::isnan(value)) return row;
    }
    return std::nullopt;
  });
}

}  // namespace vexform::formats
