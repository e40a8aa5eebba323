#include "vexform/client/formats/ply/plan.h"

#include <algorithm>

#include "vexform/client/formats/field_meanings.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::ply {
namespace {

struct Naming {
  Role role;
  std::array<std::string_view, 3> names;
};

constexpr auto kNamings = std::to_array<Naming>({
    {Role::kXyz, {"x", "y", "z"}},
    {Role::kNormal, {"nx", "ny", "nz"}},
    {Role::kNormal, {"normal_x", "normal_y", "normal_z"}},
    {Role::kNormal, {"normalx", "normaly", "normalz"}},
});

std::optional<std::size_t> find_component(const Element& element, std::string_view name) {
  const auto found = std::ranges::find(element.properties, name, &Property::name);
  if (found == element.properties.end()) return std::nullopt;
  if (std::ranges::count(element.properties, name, &Property::name) > 1) {
    throw_error(Cause::kBadData, "element {} has more than one property '{}'", quote(element.name), name);
  }
  if (found->count_type)
    throw_error(Cause::kBadData, "property '{}' of element {} is a list", name, quote(element.name));
  return found - element.properties.begin();
}

// Small signed integers hold a unit vector spread over their range. Wider ones can only mean 0 and ±1.
void choose_unit_vector_output(Geometry& geometry, std::string_view name) {
  const Scalar type = geometry.output.type;
  if (type == Scalar::kInt8 || type == Scalar::kInt16) {
    geometry.output.scale.fill(get_unit_vector_scale(type));
  } else if (type == Scalar::kInt32 || type == Scalar::kInt64) {
    geometry.output.type = Scalar::kFloat32;
  } else if (is_integer(type)) {
    throw_error(Cause::kBadData,
                "property '{}' is {}, and PLY does not say how that holds a negative component", name,
                name_of(type));
  }
}

void set_encodings(Geometry& geometry, const Element& element, bool big_endian) {
  for (const std::size_t p : geometry.properties) {
    if (element.properties[p].is_half)
      throw_error(Cause::kBadData, "property {} is geometry in half floats, which is not supported",
                  quote(element.properties[p].name));
  }
  const Scalar type = element.properties[geometry.properties[0]].type;
  geometry.mixed = std::ranges::any_of(geometry.properties,
                                       [&](std::size_t p) { return element.properties[p].type != type; });
  geometry.input = geometry.output = {geometry.mixed ? Scalar::kFloat64 : type, big_endian};
}

std::optional<Geometry> find_geometry(const Element& element, const Naming& naming, Storage storage) {
  Geometry geometry{naming.role};
  std::string_view missing;
  for (const std::string_view name : naming.names) {
    if (const auto index = find_component(element, name)) {
      geometry.properties.push_back(*index);
    } else if (missing.empty()) {
      missing = name;
    }
  }
  if (geometry.properties.empty() && !is_position(naming.role)) return std::nullopt;
  if (missing == "z") {
    geometry.role = Role::kXy;
  } else if (!missing.empty()) {
    throw_error(Cause::kBadData, "element {} has no property '{}'", quote(element.name), missing);
  }
  set_encodings(geometry, element, storage == Storage::kBigEndian);
  return geometry;
}

bool is_per_corner(std::string_view name) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"texcoord", "texture_coord", "uv", "color", "colour", "normal", "wedge", "corner", "vertex_"});
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

Treatment::Kind kind_of_list(const Element& element, const Property& list) {
  const bool indices =
      (list.name == "vertex_indices" || list.name == "vertex_index") && is_integer(list.type);
  if (element.name == "tristrips" && indices) return Treatment::kStrips;
  if (element.name != "face") return Treatment::kKeep;
  if (indices) return Treatment::kCorners;
  return is_per_corner(list.name) ? Treatment::kPerCorner : Treatment::kKeep;
}

void add_splats(Plan& plan, Pass& pass) {
  const std::vector<Property>& properties = plan.element.properties;
  const bool has_lists =
      std::ranges::any_of(properties, [](const Property& p) { return p.count_type.has_value(); });
  if (has_lists || plan.geometry.size() > 2 || std::ranges::any_of(plan.geometry, &Geometry::mixed))
    throw_error(Cause::kBadData,
                "its Gaussian splats have lists, several normals or coordinates of several types, which is "
                "not supported");
  const Splats& splats = plan.splats.emplace(plan.element, pass.transform());
  for (const auto& [some, map_start] : splats.parts()) {
    const Encoding encoding = {properties[some[0]].type, plan.big_endian};
    plan.geometry.push_back(
        {Role::kLinear, some, encoding, encoding, false, map_start.value_or(0), !map_start});
  }
  plan.maps = splats.maps();
  if (splats.approximates())
    pass.note("the splats' shapes are exact, and their view-dependent colours follow the nearest rotation");
}

void add_auxiliary_geometry(Plan& plan, Pass& pass) {
  if (plan.element.name != "vertex" && plan.element.name != "face") return;
  std::vector<std::string> names;
  for (const Property& property : plan.element.properties)
    names.push_back(property.count_type ? "" : property.name);
  for (const Geometry& geometry : plan.geometry) {
    for (const std::size_t property : geometry.properties) names[property].clear();
  }
  AuxiliaryFields fields = plan_auxiliary_fields(names, pass, true);
  if (fields.has_viewpoint() && plan.element.name != "vertex") fields.groups.pop_back();
  for (const Group& group : fields.groups) {
    Geometry& geometry = plan.geometry.emplace_back(group.role, group.columns);
    set_encodings(geometry, plan.element, plan.big_endian);
    geometry.map_start = plan.maps.size() + group.map_start;
    if (group.role != Role::kNormal && group.role != Role::kTangent && is_integer(geometry.input.type))
      geometry.output.type = size_of(geometry.input.type) < 4 ? Scalar::kFloat32 : Scalar::kFloat64;
  }
  plan.maps.append_range(fields.maps);
  plan.has_viewpoint = fields.has_viewpoint();
}

void note_what_stays(const Plan& plan, Pass& pass) {
  for (std::size_t p = 0; p < plan.treatments.size(); ++p) {
    const Property& property = plan.element.properties[p];
    const Treatment::Kind kind = plan.treatments[p].kind;
    if (plan.rewinds && plan.element.name == "face" && property.count_type && kind == Treatment::kKeep) {
      pass.note(fmt::format(
          "the face list {} was not reversed with the corners: its name does not say that it follows them",
          quote(property.name)));
    }
    const bool names_normals = property.name.contains("normal") && !is_integer(property.type);
    if (property.count_type && names_normals) {
      throw_error(Cause::kBadData, "the list {} holds normals, which cannot be transformed in that form",
                  quote(property.name));
    }
  }
  if (std::ranges::any_of(plan.geometry, &Geometry::mixed)) {
    pass.note("the components of one vector had different types, and are now all float64");
  }
  if (plan.element.name == "camera" && plan.element.count > 0)
    pass.note("the sensor pose in the element 'camera' was not moved");
}

}  // namespace

std::vector<Geometry> geometry_of(const Element& element, Storage storage) {
  std::vector<Geometry> all;
  for (const Naming& naming : kNamings) {
    if (element.name != "vertex" && (element.name != "face" || is_position(naming.role))) continue;
    if (auto geometry = find_geometry(element, naming, storage)) all.push_back(*std::move(geometry));
  }
  return all;
}

Plan::Plan(const Header& header, const Element& element, Pass& pass)
    : element(element),
      geometry(geometry_of(element, header.storage)),
      treatments(element.properties.size()),
      vertex_count(std::ranges::find(header.elements, "vertex", &Element::name)->count),
      big_endian(header.storage == Storage::kBigEndian),
      rewinds(pass.rewinds()),
      wants_doubles(pass.widening() == Widening::kRequested),
      wants_faces(pass.wants_faces()) {
  const bool converted = pass.wants_columns() && element.name == "vertex";
  if (!pass.writes())
    std::erase_if(geometry, [&](const Geometry& g) {
      return !is_position(g.role) && !(converted && g.role == Role::kNormal);
    });
  if (pass.writes() && element.name == "vertex" && holds_splats(element)) add_splats(*this, pass);
  add_auxiliary_geometry(*this, pass);
  for (std::size_t g = 0; g < geometry.size(); ++g) {
    Geometry& one = geometry[g];
    if (!is_position(one.role)) choose_unit_vector_output(one, element.properties[one.properties[0]].name);
    if (is_position(one.role) && pass.widening() != Widening::kNone) one.output.type = Scalar::kFloat64;
    for (std::size_t c = 0; c < one.properties.size(); ++c)
      treatments[one.properties[c]] = {Treatment::kComponent, g, c, slots++};
  }
  for (std::size_t p = 0; p < treatments.size(); ++p) {
    if (element.properties[p].count_type) treatments[p].kind = kind_of_list(element, element.properties[p]);
    const bool has_room = (slots + 1) * sizeof(double) <= kMaxRecordBytes / 2;
    if (converted && has_room && !element.properties[p].is_half && !element.properties[p].count_type &&
        treatments[p].kind == Treatment::kKeep)
      treatments[p] = {.kind = Treatment::kColumn, .slot = slots++};
  }
  const auto corner_lists = std::ranges::count(treatments, Treatment::kCorners, &Treatment::kind);
  if ((rewinds || wants_faces) && element.name == "face" && element.count > 0 && corner_lists != 1) {
    throw_error(Cause::kBadData, "{}, so they need one integer list named vertex_indices or vertex_index",
                rewinds ? "a mirror reverses faces" : "its faces are to be used");
  }
  if (pass.writes()) note_what_stays(*this, pass);
}

Layout Plan::layout_of(std::size_t stride, const std::vector<Attribute>& attributes, bool all) const {
  std::vector<Attribute> taken;
  for (std::size_t g = 0; g < geometry.size(); ++g) {
    if (geometry[g].reshaped && !all) continue;
    taken.push_back(attributes[g]);
    if (geometry[g].role != Role::kLinear) continue;
    taken.back().map_order = geometry[g].properties.size();
    taken.back().map_start = geometry[g].map_start;
  }
  std::vector<double> padded_maps = maps;
  if (all) padded_maps.resize(kMaxMapEntries);  // The parts that are reshaped have none of their own.
  return make_record_layout(stride, std::move(taken), std::move(padded_maps), has_viewpoint && !all);
}

std::function<void(const Range&, std::byte*)> Plan::reshaping(
    std::size_t stride, const std::vector<Attribute>& attributes) const {
  std::vector<AttributeStorage> fields;
  for (std::size_t g = 0; g < geometry.size(); ++g) {
    if (geometry[g].reshaped) fields.push_back(attributes[g].input);
  }
  if (!splats || fields.empty()) return nullptr;
  return [&own = *splats, fields, stride](const Range& some, std::byte* records) {
    own.reshape(fields, records, stride, some.count);
  };
}

std::vector<Attribute> Plan::staged_attributes(bool text) const {
  std::vector<Attribute> attributes;
  for (const Geometry& one : geometry) {
    Attribute attribute =
        Attribute::at(treatments[one.properties[0]].slot * sizeof(double), one.role, Scalar::kFloat64);
    if (!text || is_integer(one.output.type)) attribute.output.encoding = one.output;
    attributes.push_back(attribute);
  }
  return attributes;
}

std::vector<Column> Plan::staged_columns() const {
  std::vector<Column> columns;
  for (std::size_t p = 0; p < treatments.size(); ++p) {
    if (treatments[p].kind != Treatment::kColumn) continue;
    const FieldLocation place = {0, static_cast<std::uint16_t>(treatments[p].slot * sizeof(double))};
    columns.push_back({element.properties[p].name, element.properties[p].type, {Scalar::kFloat64}, place});
  }
  return columns;
}

std::size_t Plan::items_per_corner(std::size_t property, std::size_t items, std::size_t corners) const {
  const std::string& name = element.properties[property].name;
  const bool one_colour = name.contains("colo") && !name.ends_with("indices") && items <= 4;
  if (corners == 0 || one_colour) return 0;
  if (items % corners != 0) {
    throw_error(Cause::kBadData,
                "the list {} has {} items for {} corners, so it cannot be reversed with them", quote(name),
                items, corners);
  }
  return items / corners;
}

std::vector<std::int64_t> Plan::treat_strips(std::size_t property,
                                             const std::vector<std::int64_t>& indices) const {
  std::vector<std::int64_t> treated;
  for (auto start = indices.begin(); start != indices.end();) {
    const auto end = std::find(start, indices.end(), -1);
    std::for_each(start, end, [&](std::int64_t index) { check_index(index); });
    treated.insert(treated.end(), start, end);
    if (rewinds) turn_strip_over(treated, treated.size() - (end - start));
    if (end == indices.end()) break;
    treated.push_back(-1);
    start = end + 1;
  }
  const Scalar count_type = element.properties[property].count_type.value_or(Scalar::kInt32);
  if (static_cast<double>(treated.size()) > get_representable_range({count_type}, 0).high) {
    throw_error(Cause::kBadData, "turned over, the strips have {} indices, which {} cannot count",
                treated.size(), name_of(count_type));
  }
  return treated;
}

void add_strips(std::span<const std::int64_t> indices, Faces& faces) {
  for (std::size_t i = 0, run = 0; i < indices.size(); ++i) {
    run = indices[i] < 0 ? 0 : run + 1;
    if (run < 3) continue;
    std::array corners = {indices[i - 2], indices[i - 1], indices[i]};
    if (run % 2 == 0) std::swap(corners[0], corners[1]);
    if (corners[0] != corners[1] && corners[1] != corners[2] && corners[0] != corners[2])
      faces.add(3, [&](std::size_t corner) { return corners[corner]; });
  }
}

}  // namespace vexform::formats::ply
