#include "vexform/client/formats/field_meanings.h"

#include <Eigen/Dense>
#include <algorithm>

#include "vexform/client/formats/decomposition.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

enum class Meaning : std::uint8_t {
  kNormal,
  kTangent,
  kDirection,
  kGradient,
  kCovariance,
  kLength,
  kCurvature,
  kViewpoint,
};

// A field's name is one of the stems, then its component, and then the suffix.
struct FieldSpelling {
  Meaning meaning;
  std::string_view stems;
  std::string_view suffix;
};

constexpr std::string_view kVersion1PlyStems = "tangent bitangent";

constexpr auto kFieldSpellings = std::to_array<FieldSpelling>({
    {Meaning::kNormal, "n norm normal normals"},
    {Meaning::kTangent, kVersion1PlyStems},
    {Meaning::kTangent, "binormal principalcurvature principaldirection pd1 pd2"},
    {Meaning::kDirection,
     "v vel velocity velocities dir direction flow sceneflow disp displacement motion accel acceleration "
     "force"},
    {Meaning::kDirection, "v vel velocity", "comp"},
    {Meaning::kDirection, "v vel velocity", "compensated"},
    {Meaning::kGradient, "gradient"},
    {Meaning::kCovariance, "cov covariance"},
    {Meaning::kLength, "radius radii rmin rmax"},
    {Meaning::kCurvature, "pc1 pc2"},
    {Meaning::kViewpoint, "vp viewpoint"},
});

// "scalar_Vx (m/s)" is vx. CloudCompare writes that prefix.
std::string normalize_field_name(std::string_view name) {
  std::string text = lower_case(name.substr(0, name.find_first_of("([")));
  if (text.starts_with("scalar_")) text.erase(0, 7);
  std::erase_if(text, [](char c) { return std::string_view("_ .-").contains(c); });
  return text;
}

class FieldFinder {
 public:
  FieldFinder(std::span<const std::string> names, const Transform& transform)
      : names_(names), transform_(transform) {
    for (std::size_t i = 0; i < names.size(); ++i) indices_.try_emplace(normalize_field_name(names[i]), i);
    for (int i = 0; i < 9; ++i) linear_(i / 3, i % 3) = transform.matrix()[i / 3][i % 3];
  }

  void add(Meaning meaning, std::string_view stem, std::string_view suffix) {
    if (is_translation(transform_) && (meaning != Meaning::kViewpoint || transform_.matrix() == kIdentity))
      return;
    if (meaning == Meaning::kLength || meaning == Meaning::kCurvature) {
      add_scalar(find_components(stem, {""}), meaning == Meaning::kLength ? 1 : -1);
    } else if (meaning == Meaning::kCovariance) {
      add_covariance(stem);
    } else {
      add_vector(meaning, stem, suffix);
    }
  }

  AuxiliaryFields result;

 private:
  // Returns nothing unless every component is present.
  std::vector<std::size_t> find_components(std::string_view stem,
                                           std::initializer_list<std::string_view> components,
                                           std::string_view suffix = "") const {
    std::vector<std::size_t> columns;
    for (const std::string_view component : components) {
      const auto found = indices_.find(fmt::format("{}{}{}", stem, component, suffix));
      if (found == indices_.end()) return {};
      columns.push_back(found->second);
    }
    return columns;
  }

  [[noreturn]] void throw_unsupported(std::size_t column, std::string_view reason) const {
    throw_error(Cause::kBadData, "its field {} cannot be transformed: {}", quote(names_[column]), reason);
  }

  void add_linear_map(std::vector<std::size_t> columns, const Eigen::MatrixXd& map) {
    if (transform_.projective() || !map.allFinite())
      throw_unsupported(columns[0], "the chain is projective or singular");
    result.groups.push_back(
        {Role::kLinear, std::move(columns), static_cast<std::uint16_t>(result.maps.size())});
    result.maps.append_range(map.reshaped<Eigen::RowMajor>());
  }

  void add_scalar(const std::vector<std::size_t>& columns, int scale_exponent) {
    if (columns.empty() || transform_.kind() == Kind::kRigid) return;
    if (transform_.kind() != Kind::kSimilarity) {
      result.notes.push_back(fmt::format("the field {} was not scaled, because the chain has no single scale",
                                         quote(names_[columns[0]])));
      return;
    }
    add_linear_map(columns, Eigen::Matrix<double, 1, 1>(std::pow(linear_.col(0).norm(), scale_exponent)));
  }

  // C becomes A C A^T, which is linear in the six entries of the upper triangle.
  void add_covariance(std::string_view stem) {
    constexpr std::array<std::pair<int, int>, 6> kEntries = {
        {{0, 0}, {0, 1}, {0, 2}, {1, 1}, {1, 2}, {2, 2}}};
    std::vector<std::size_t> columns = find_components(stem, {"xx", "xy", "xz", "yy", "yz", "zz"});
    if (columns.empty()) columns = find_components(stem, {"00", "01", "02", "11", "12", "22"});
    if (columns.empty()) return;
    if (!find_components(stem, {"yx"}).empty() || !find_components(stem, {"10"}).empty())
      throw_unsupported(columns[0], "a covariance must have only the six entries of its upper triangle");
    Eigen::MatrixXd map(6, 6);
    for (int i = 0; i < 36; ++i) {
      const auto [r, c] = kEntries[i / 6];
      const auto [j, k] = kEntries[i % 6];
      map(i / 6, i % 6) = (linear_(r, j) * linear_(c, k)) + (j != k ? linear_(r, k) * linear_(c, j) : 0);
    }
    add_linear_map(std::move(columns), map);
  }

  void add_vector(Meaning meaning, std::string_view stem, std::string_view suffix) {
    std::vector<std::size_t> columns = find_components(stem, {"x", "y", "z"}, suffix);
    // Digits after a short stem, as in v0 v1 v2, usually number something else.
    if (columns.empty() && stem.size() > 4) columns = find_components(stem, {"0", "1", "2"}, suffix);
    if (columns.empty()) {
      if (meaning == Meaning::kDirection) add_planar_direction(find_components(stem, {"x", "y"}, suffix));
    } else if (meaning == Meaning::kGradient) {
      add_linear_map(std::move(columns), linear_.inverse().transpose());
    } else if (meaning != Meaning::kViewpoint) {
      result.groups.push_back(
          {std::array{Role::kNormal, Role::kTangent, Role::kDirection}[std::to_underlying(meaning)],
           std::move(columns)});
    } else if (!result.has_viewpoint()) {
      result.groups.push_back({Role::kXyz, std::move(columns)});
    }
  }

  // A radar gives only vx and vy. A sensor's calibration tilts that plane by a few degrees at most.
  void add_planar_direction(std::vector<std::size_t> columns) {
    constexpr double kMaxTilt = 0.1;
    if (columns.empty()) return;
    if (linear_.block<1, 2>(2, 0).norm() > kMaxTilt * linear_.topLeftCorner<2, 2>().norm())
      throw_unsupported(columns[0], "it has no z component, and the chain takes it out of the xy plane");
    add_linear_map(std::move(columns), linear_.topLeftCorner<2, 2>());
  }

  std::span<const std::string> names_;
  const Transform& transform_;
  std::map<std::string, std::size_t> indices_;  // By normalized name.
  Eigen::Matrix3d linear_;
};

std::vector<std::string> list_column_names(std::span<const Column> columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

}  // namespace

std::vector<Attribute> AuxiliaryFields::make_attributes(std::span<const Column> columns) const {
  std::vector<Attribute> attributes;
  for (const Group& group : groups) {
    const Column& first = columns[group.columns[0]];
    AttributeStorage storage{first.encoding};
    for (std::size_t c = 0; c < group.columns.size(); ++c) {
      const Column& column = columns[group.columns[c]];
      if (is_integer(column.type) || column.encoding.type != first.encoding.type ||
          (c > 2 && column.encoding.scaled())) {
        throw_error(
            Cause::kBadData,
            "its field {} is geometry, and cannot be transformed: its components must be floats of one type",
            quote(column.name));
      }
      storage.locations[c] = column.place;
      if (c > 2) continue;
      storage.encoding.scale[c] = column.encoding.scale[0];
      storage.encoding.bias[c] = column.encoding.bias[0];
    }
    attributes.push_back(group.make_attribute(storage, storage));
  }
  return attributes;
}

AuxiliaryFields find_auxiliary_fields(std::span<const std::string> names, const Pass::Setup& setup,
                                      bool is_ply) {
  if (std::ranges::all_of(names, &std::string::empty)) return {};
  FieldFinder finder(names, setup.transform);
  for (const auto& [meaning, stems, suffix] : kFieldSpellings) {
    if (setup.version1_fields_only && !(is_ply && stems == kVersion1PlyStems)) continue;
    for (const std::string_view stem : split(stems, " ")) finder.add(meaning, stem, suffix);
  }
  return std::move(finder.result);
}

AuxiliaryFields find_auxiliary_fields(std::span<const Column> columns, const Pass::Setup& setup) {
  return find_auxiliary_fields(list_column_names(columns), setup);
}

AuxiliaryFields plan_auxiliary_fields(std::span<const std::string> names, Pass& pass, bool is_ply) {
  if (!pass.writes()) return {};
  AuxiliaryFields fields = find_auxiliary_fields(names, pass.setup(), is_ply);
  for (const std::string& note : fields.notes) pass.note(note);
  return fields;
}

AuxiliaryFields plan_auxiliary_fields(std::span<const Column> columns, Pass& pass) {
  return plan_auxiliary_fields(list_column_names(columns), pass);
}

Layout make_record_layout(std::size_t stride, std::vector<Attribute> attributes, std::vector<double> maps,
                          bool has_viewpoint) {
  if (has_viewpoint) attributes.back().role = Role::kDirection;
  return Layout::records(stride, std::move(attributes), std::move(maps));
}

bool is_vector_name(std::string_view name) {
  return std::ranges::any_of(
      kFieldSpellings, [stem = normalize_field_name(name)](const FieldSpelling& spelling) {
        return (spelling.meaning <= Meaning::kGradient || spelling.meaning == Meaning::kViewpoint) &&
               std::ranges::contains(split(spelling.stems, " "), stem);
      });
}

}  // namespace vexform::formats
