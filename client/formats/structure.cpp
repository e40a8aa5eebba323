#include "vexform/client/formats/structure.h"

#include "vexform/core/string_utils.h"

namespace vexform::formats {

Structure::Structure(std::vector<Member> members, const Namer& namer) : members_(std::move(members)) {
  constexpr std::size_t kMostBytes = kMaxRecordBytes - (4 * sizeof(double));  // Room to widen.
  std::vector<std::string> names;
  for (const Member& member : members_) {
    if (member.size > kMostBytes - stride())
      throw_error(Cause::kBadData, "a point is over {} bytes long", kMostBytes);
    offsets_.push_back(stride() + member.size);
    names.push_back(member.name);
  }
  groups_ = groups_of(names, namer);
  for (const Group& group : groups_) {
    const Member& first = members_[group.columns[0]];
    for (const std::size_t column : group.columns) {
      const Member& member = members_[column];
      if (member.count() != 1)
        throw_error(Cause::kBadData, "its field {} is not one number", quote(member.name));
      if (member.encoding != first.encoding)
        throw_error(Cause::kBadData, "its fields {} and {} have different types", quote(first.name),
                    quote(member.name));
    }
    encodings_.push_back(first.encoding.value_or(Encoding()));
    if (!is_position(group.role) && is_integer(encodings_.back().type))
      throw_error(Cause::kBadData, "its normals are integers, and it does not say on what scale");
  }
}

Description Structure::describe() const {
  Description description{.positions = encodings_[0], .normals = groups_.size() > 1};
  for (const Member& member : members_) {
    if (!member.name.empty()) description.properties.push_back(member.name);
  }
  return description;
}

FixedRecords Structure::make_records(std::string name, std::uint64_t offset, std::uint64_t count,
                                     Pass& pass) const {
  std::vector<Attribute> attributes;
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    Attribute attribute{.role = groups_[g].role, .input = {encodings_[g]}, .output = {encodings_[g]}};
    for (std::size_t c = 0; c < attribute.components(); ++c)
      attribute.input.locations[c] = {0, offsets_[groups_[g].columns[c]]};
    attributes.push_back(attribute);
  }
  std::vector<Column> others = columns();
  const AuxiliaryFields fields = plan_auxiliary_fields(others, pass);
  attributes.append_range(fields.make_attributes(others));
  for (Attribute& attribute : attributes) {
    if (is_position(attribute.role) && pass.widening() != Widening::kNone)
      attribute.output.encoding.type = Scalar::kFloat64;
  }
  return {.name = std::move(name),
          .offset = offset,
          .count = count,
          .layout = make_record_layout(stride(), std::move(attributes), fields.maps, fields.has_viewpoint()),
          .columns = std::move(others),
          .has_viewpoint = fields.has_viewpoint()};
}

std::vector<std::size_t> Structure::find_widened_members(Pass& pass) const {
  if (pass.widening() == Widening::kNone) return {};
  std::vector<std::size_t> indices = groups_[0].columns;
  const std::vector<Column> others = columns();
  if (const AuxiliaryFields fields = plan_auxiliary_fields(others, pass); fields.has_viewpoint()) {
    for (const std::size_t column : fields.groups.back().columns)
      indices.push_back(std::ranges::upper_bound(offsets_, others[column].place.offset) - offsets_.begin() -
                        1);
  }
  return indices;
}

std::vector<Column> Structure::columns() const {
  std::vector<Column> others;
  for (std::size_t m = 0; m < members_.size(); ++m) {
    const auto& [name, encoding, size] = members_[m];
    if (encoding && size == size_of(encoding->type) && !name.empty() && !is_grouped(groups_, m))
      others.push_back({name, encoding->type, *encoding, {0, offsets_[m]}});
  }
  return others;
}

}  // namespace vexform::formats
