#include "vexform/client/formats/ply/splats.h"

#include <algorithm>

#include "vexform/client/formats/harmonics.h"
#include "vexform/core/error.h"

namespace vexform::formats::ply {
namespace {

// Those named `stem` and then 0, 1 and so on, in that order.
std::vector<std::size_t> numbered(const Element& vertex, std::string_view stem) {
  std::vector<std::size_t> found(std::ranges::count_if(vertex.properties, [&](const Property& property) {
    return property.name.starts_with(stem) &&
           property.name.find_first_not_of("0123456789", stem.size()) == std::string::npos;
  }));
  if (found.size() > 100)
    throw_error(Cause::kBadData, "its splats have {} properties {}*", found.size(), stem);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto property = std::ranges::find(vertex.properties, fmt::format("{}{}", stem, i), &Property::name);
    if (property == vertex.properties.end())
      throw_error(Cause::kBadData, "its splats have no property {}{}", stem, i);
    found[i] = property - vertex.properties.begin();
    if (is_integer(property->type) || property->type != vertex.properties[found[0]].type)
      throw_error(Cause::kBadData, "its splats' properties {}* are not all float, or all double", stem);
  }
  return found;
}

}  // namespace

bool holds_splats(const Element& vertex) {
  const auto has = [&](std::string_view name) {
    return std::ranges::contains(vertex.properties, name, &Property::name);
  };
  return has("f_dc_0") || has("f_rest_0") || has("packed_rotation") || (has("rot_0") && has("scale_0"));
}

Splats::Splats(const Element& vertex, const Transform& transform)
    : linear_(linear_part(transform)), uneven_(transform.kind() == Kind::kAffine) {
  if (transform.projective() || transform.singular())
    throw_error(Cause::kBadData,
                "it holds Gaussian splats, which do not stay that under a chain that projects or flattens");
  const std::vector<std::size_t> sizes = numbered(vertex, "scale_");
  const std::vector<std::size_t> orientation = numbered(vertex, "rot_");
  axes_ = sizes.size();
  if (axes_ < 2 || axes_ > 3 || orientation.size() != 4)
    throw_error(Cause::kBadData,
                "it holds Gaussian splats, with {} scales and {} numbers of rotation; expected 2 or 3, and 4",
                axes_, orientation.size());
  const Linear turn = nearest_orthogonal(linear_);
  if (transform.kind() != Kind::kRigid) parts_.push_back({sizes});
  for (const double scale : decompose(linear_).scales) growth_ += std::log(std::abs(scale)) / 3;
  if (uneven_) {
    parts_.push_back({orientation});
  } else {
    // An ellipsoid is the same with all its axes reversed, which makes a mirror a rotation.
    Rotation rotation = turn;
    for (int entry = 0; transform.mirrors() && entry < 9; ++entry) rotation[entry / 3][entry % 3] *= -1;
    parts_.push_back({orientation, 0});
    maps_ = quaternion_map(rotation);
  }
  add_harmonics(vertex, turn);
}

// Each of the three channels has all its bands in turn.
void Splats::add_harmonics(const Element& vertex, const Linear& turn) {
  const std::vector<std::size_t> rest = numbered(vertex, "f_rest_");
  const std::size_t each = rest.size() / 3;
  if (rest.size() % 3 != 0 || (each != 0 && each != 3 && each != 8 && each != 15))
    throw_error(Cause::kBadData, "its splats have {} properties f_rest_*; expected 0, 9, 24 or 45",
                rest.size());
  has_harmonics_ = each > 0;
  for (std::size_t band = 1; band * band < each; ++band) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const auto first = rest.begin() + (channel * each) + (band * band) - 1;
      parts_.push_back({{first, first + (2 * band) + 1}, maps_.size()});
    }
    maps_.append_range(harmonics_map(band, turn));
  }
}

void Splats::reshape(std::span<const AttributeStorage> fields, std::byte* records, std::size_t stride,
                     std::uint64_t count) const {
  for (std::byte* record = records; !fields.empty() && record < records + (count * stride);
       record += stride) {
    if (uneven_) stretch(fields[0], fields[1], record);
    for (std::size_t axis = 0; !uneven_ && axis < axes_; ++axis) {
      std::byte* size = record + fields[0].locations[axis].offset;
      encode(fields[0].encoding, 0, decode(fields[0].encoding, 0, size) + growth_, size);
    }
  }
}

// The covariance is B Bᵀ, where the columns of B are the ellipsoid's axes. Those of A B are no longer at
// right angles, and its singular vectors are the new ones.
void Splats::stretch(const AttributeStorage& sizes, const AttributeStorage& orientation,
                     std::byte* record) const {
  Vec4 quaternion{};
  Vec3 lengths{};
  for (std::size_t c = 0; c < 4; ++c)
    quaternion[c] = decode(orientation.encoding, 0, record + orientation.locations[c].offset);
  for (std::size_t c = 0; c < axes_; ++c)
    lengths[c] = std::exp(decode(sizes.encoding, 0, record + sizes.locations[c].offset));
  const Rotation rotation = rotation_of(quaternion);
  Linear axes{};
  for (int term = 0; term < 27; ++term)
    axes[term / 9][term % 3] +=
        linear_[term / 9][term / 3 % 3] * rotation[term / 3 % 3][term % 3] * lengths[term % 3];
  if (!std::ranges::all_of(axes, [](const Vec3& row) { return std::isfinite(row[0] + row[1] + row[2]); }))
    return;
  const Ellipsoid stretched = ellipsoid_of(axes);
  quaternion = quaternion_of(stretched.rotation);
  for (std::size_t c = 0; c < 4; ++c)
    encode(orientation.encoding, 0, quaternion[c], record + orientation.locations[c].offset);
  for (std::size_t c = 0; c < axes_; ++c) {
    const double length = std::max(stretched.lengths[c], std::numeric_limits<double>::min());
    encode(sizes.encoding, 0, std::log(length), record + sizes.locations[c].offset);
  }
}

}  // namespace vexform::formats::ply
