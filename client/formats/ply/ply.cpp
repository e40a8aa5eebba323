#include "vexform/client/formats/ply/ply.h"

#include <algorithm>
#include <ranges>

#include "vexform/client/formats/ply/codecs.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::ply {
namespace {

bool refers_to_vertices(const Element& element) {
  return element.name == "face" || element.name == "edge" ||
         std::ranges::any_of(element.properties, [&](const Property& property) {
           return element.name != "vertex" &&
                  (property.name.starts_with("vertex") || property.name.ends_with("indices"));
         });
}

void list_extras(const Element& element, std::vector<std::string>& extras) {
  if (element.name == "vertex" || element.name == "tristrips" || element.count == 0) return;
  if (element.name != "face") extras.push_back(fmt::format("the element {}", quote(element.name)));
  for (const Property& property : element.properties) {
    if (element.name == "face" && property.name != "vertex_indices" && property.name != "vertex_index")
      extras.push_back(fmt::format("the faces' {}", quote(property.name)));
  }
}

// Nothing if the records have lists, or differ in a way that one Layout cannot state.
std::optional<std::size_t> fixed_stride(const Plan& plan) {
  std::size_t stride = 0;
  for (const Property& property : plan.element.properties) {
    if (property.count_type) return std::nullopt;
    stride += size_of(property.type);
  }
  const bool too_wide = !plan.geometry.empty() && stride + (plan.slots * sizeof(double)) > kMaxRecordBytes;
  return too_wide || std::ranges::any_of(plan.geometry, &Geometry::mixed) ? std::nullopt
                                                                          : std::optional(stride);
}

std::vector<Attribute> fixed_attributes(const Plan& plan) {
  std::vector<Attribute> attributes;
  for (const Geometry& geometry : plan.geometry) {
    attributes.push_back({.role = geometry.role, .input = {geometry.input}, .output = {geometry.output}});
  }
  std::uint16_t offset = 0;
  for (std::size_t p = 0; p < plan.treatments.size(); ++p) {
    const Treatment& treatment = plan.treatments[p];
    if (treatment.kind == Treatment::kComponent)
      attributes[treatment.geometry].input.locations[treatment.component] = {0, offset};
    offset += size_of(plan.element.properties[p].type);
  }
  return attributes;
}

std::vector<Column> fixed_columns(const Plan& plan) {
  std::vector<Column> columns;
  std::uint16_t offset = 0;
  for (std::size_t p = 0; p < plan.treatments.size(); ++p) {
    const Property& property = plan.element.properties[p];
    if (plan.treatments[p].kind == Treatment::kColumn)
      columns.push_back({property.name, property.type, {property.type, plan.big_endian}, {0, offset}});
    offset += size_of(property.type);
  }
  return columns;
}

class PlyDocument final : public Document {
 public:
  explicit PlyDocument(const InputFile& file) : file_(file), header_(read_header(file)) {
    const auto vertices = std::ranges::count(header_.elements, "vertex", &Element::name);
    if (vertices != 1)
      throw_error(Cause::kBadData, "it has {} elements named 'vertex'; expected one", vertices);
    vertex_ = &*std::ranges::find(header_.elements, "vertex", &Element::name);
    if (holds_splats(*vertex_) && !std::ranges::contains(vertex_->properties, "x", &Property::name))
      throw_error(Cause::kBadData, "it holds compressed Gaussian splats; save them as plain PLY");
    geometry_ = geometry_of(*vertex_, header_.storage);
  }

  [[nodiscard]] Description describe() const override {
    constexpr std::array<std::string_view, 3> kStorages = {"ASCII", "binary little-endian",
                                                           "binary big-endian"};
    Description description{
        .format = fmt::format("PLY, {}", kStorages[static_cast<std::size_t>(header_.storage)]),
        .vertices = vertex_->count,
        .positions = geometry_[0].input,
        .normals = std::ranges::contains(geometry_, Role::kNormal, &Geometry::role),
        .is_scan_format = true,
        .read_as_doubles = header_.storage == Storage::kAscii};
    if (holds_splats(*vertex_)) {
      description.format += ", Gaussian splats";
      if (description.positions.type == Scalar::kFloat32) description.doubles = Doubles::kOnRequest;
    }
    for (const Element& element : header_.elements) {
      list_extras(element, description.extras);
      description.faces += element.name == "face" ? element.count : 0;
      if (description.references.empty() && element.count > 0 && refers_to_vertices(element))
        description.references = fmt::format("{} of the element {}", element.count, quote(element.name));
    }
    if (!header_.texture_names.empty()) description.extras.emplace_back("textures");
    for (const Property& property : vertex_->properties) description.properties.push_back(property.name);
    return description;
  }

  void walk(Pass& pass) const override {
    std::vector<Plan> plans;
    for (const Element& element : header_.elements) plans.emplace_back(header_, element, pass);
    if (pass.kept() && is_organised())
      pass.note("the header gives the cloud a grid, which its points no longer fill");
    if (pass.writes()) copy_textures(pass);
    pass.write(rewritten_header(plans, pass.kept()));
    std::uint64_t offset = header_.text.size();
    for (const Plan& plan : plans) {
      offset = walk_element(pass, plan, offset);
      if (pass.positions_only() && &plan.element == vertex_) return;
    }
    pass.copy_rest(offset, "the records that the header declares");
  }

 private:
  void copy_textures(Pass& pass) const {
    SideFiles& files = *pass.setup().side_files;
    if (!files.moves()) return;
    for (std::string name : header_.texture_names) {
      std::ranges::replace(name, '\\', '/');
      if (lies_within(name, ".")) files.depend_on(name);
      files.can_bring(name)
          ? files.bring(name)
          : pass.note(fmt::format(
                "its texture {} was not copied: it is missing, hidden, or outside its folder", quote(name)));
    }
  }

  // As PCL writes it.
  [[nodiscard]] bool is_organised() const {
    return header_.text.contains("viewportx") || header_.text.contains("num_cols");
  }

  // The same bytes, but for the types and the count that change.
  [[nodiscard]] std::string rewritten_header(const std::vector<Plan>& plans,
                                             std::optional<std::uint64_t> kept) const {
    std::string text;
    std::size_t copied = 0;
    const auto replace = [&](std::size_t offset, std::size_t length, std::string_view word) {
      text.append(header_.text, copied, offset - copied).append(word);
      copied = offset + length;
    };
    for (const Plan& plan : plans) {
      if (&plan.element == vertex_ && kept && kept != vertex_->count)
        replace(vertex_->count_offset, vertex_->count_length, std::to_string(*kept));
      for (std::size_t p = 0; p < plan.treatments.size(); ++p) {
        const Property& property = plan.element.properties[p];
        if (plan.treatments[p].kind != Treatment::kComponent) continue;
        const Scalar type = plan.geometry[plan.treatments[p].geometry].output.type;
        if (type == property.type) continue;
        replace(property.type_offset, property.type_length,
                type_word(type,
                          std::string_view(header_.text).substr(property.type_offset, property.type_length)));
      }
    }
    return text.append(header_.text, copied);
  }

  std::uint64_t walk_element(Pass& pass, const Plan& plan, std::uint64_t offset) const {
    const Element& element = plan.element;
    if (element.properties.empty() || (element.count == 0 && &element != vertex_)) return offset;
    if (pass.transform().projective() && &element != vertex_ && !plan.geometry.empty()) {
      throw_error(Cause::kBadData,
                  "its faces have normals, which a projective chain cannot transform without a position");
    }
    const auto run = [&](auto records) {
      records.has_viewpoint = plan.has_viewpoint;
      return pass.run(records);
    };
    if (header_.storage == Storage::kAscii)
      return run(ascii_records(plan, offset, file_, header_.line_end, pass.transform()));
    const std::optional<std::size_t> stride = fixed_stride(plan);
    if (!stride && plan.splats) throw_error(Cause::kBadData, "its splats have too many properties");
    if (!stride) return run(binary_records(plan, offset));
    if (plan.geometry.empty())
      return pass.copy(replace_control_characters(element.name), offset, element.count, *stride);
    const std::vector<Attribute> attributes = fixed_attributes(plan);
    return run(FixedRecords{replace_control_characters(element.name), offset, element.count,
                            plan.layout_of(*stride, attributes), fixed_columns(plan),
                            plan.reshaping(*stride, attributes)});
  }

  const InputFile& file_;
  Header header_;
  const Element* vertex_ = nullptr;
  std::vector<Geometry> geometry_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& /*options*/) {
  return std::make_unique<PlyDocument>(file);
}

}  // namespace vexform::formats::ply
