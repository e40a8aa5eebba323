#include "vexform/client/formats/gltf/oven.h"

#include "vexform/client/formats/gltf/scene.h"
#include "vexform/core/precision.h"

namespace vexform::formats::gltf {
namespace {

Layout strided(Role role, const Shape& input, const Shape& output) {
  return {{static_cast<std::uint32_t>(input.stride)},
          {static_cast<std::uint32_t>(output.stride)},
          {{.role = role,
            .input = AttributeStorage::adjacent(input.encoding),
            .output = AttributeStorage::adjacent(output.encoding)}}};
}

// What takes a normal to the direction of its image.
Transform normal_map(const Transform& transform) {
  Matrix rows = kIdentity;
  for (std::size_t r = 0; r < 3; ++r) std::copy_n(transform.normal_rows()[r].begin(), 3, rows[r].begin());
  return Transform(rows);
}

void set_range(Json& accessor, const Shape& shape, const std::byte* floats) {
  std::vector<double> low(shape.components, kInfinity);
  std::vector<double> high(shape.components, -kInfinity);
  for (std::uint64_t element = 0; element < shape.count; ++element) {
    for (std::size_t c = 0; c < shape.components; ++c) {
      const double value = load<float>(floats + (element * shape.stride) + (c * sizeof(float)));
      low[c] = std::min(low[c], value);
      high[c] = std::max(high[c], value);
    }
  }
  accessor.update({{"min", low}, {"max", high}});
}

}  // namespace

void Oven::bake_meshes(std::span<const Transform> transforms) {
  for (std::size_t mesh = 0; mesh < transforms.size(); ++mesh) {
    if (list(json_["meshes"][mesh], "primitives").empty()) continue;
    for (Json& primitive : json_["meshes"][mesh]["primitives"]) take_orders(primitive, transforms[mesh]);
  }
  for (const Json& animation : list(json_, "animations")) {
    for (const Json& sampler : list(animation, "samplers"))
      needed_as_they_are_.insert(asset_.index_in("accessors", member(sampler, "output")));
  }
  for (const auto& [order, places] : orders_) {
    throw_if_cancelled(pass_.setup().stop);
    const bool keeps_number = order.accessor && needed_as_they_are_.insert(*order.accessor).second;
    const std::size_t result = keeps_number ? order.accessor.value_or(0) : json_["accessors"].size();
    if (!keeps_number)
      json_["accessors"].push_back(order.accessor ? asset_.item("accessors", *order.accessor)
                                                  : Json::object());
    order.treatment == Treatment::kRewinding ? rewind(order, result) : transform(order, result);
    for (Json* place : places) *place = result;
  }
  check_precision();
  pass_.account(total_);
}

void Oven::take_orders(Json& primitive, const Transform& transform) {
  const Json base = member(primitive, "attributes");
  if (!base.is_object()) throw_error(Cause::kBadData, "a primitive has no attributes");
  take_attributes(primitive["attributes"], nullptr, transform);
  for (std::size_t target = 0; target < list(primitive, "targets").size(); ++target)
    take_attributes(primitive["targets"][target], &base, transform);
  std::optional<std::size_t> indices;
  if (primitive.contains("indices")) indices = asset_.index_in("accessors", primitive["indices"]);
  const std::uint64_t mode = whole_member(primitive, "mode", kTriangles);
  if (transform.mirrors() && mode >= kTriangles && base.contains("POSITION")) {
    if (!indices && !asset_.item("accessors", base.at("POSITION")).contains("bufferView"))
      accessors_.read(base.at("POSITION"));  // It may claim any count.
    const std::uint64_t vertices =
        indices ? 0 : whole_member(asset_.item("accessors", base.at("POSITION")), "count");
    orders_[{.accessor = indices, .treatment = Treatment::kRewinding, .mode = mode, .vertices = vertices}]
        .push_back(&primitive["indices"]);
  } else if (indices) {
    needed_as_they_are_.insert(*indices);
  }
}

void Oven::take_attributes(Json& attributes, const Json* base, const Transform& transform) {
  constexpr std::array<std::string_view, 3> kNames = {"POSITION", "NORMAL", "TANGENT"};
  for (auto& [name, index] : attributes.get_ref<Json::object_t&>()) {
    const std::size_t accessor = asset_.index_in("accessors", index);
    const std::size_t kind = std::ranges::find(kNames, name) - kNames.begin();
    if (kind == kNames.size()) {
      needed_as_they_are_.insert(accessor);
      continue;
    }
    Order order{accessor, static_cast<Treatment>(kind + (base != nullptr ? kNames.size() : 0)),
                transform.matrix()};
    for (std::size_t r = 0; r < 3 && order.treatment != Treatment::kPosition; ++r) order.matrix[r][3] = 0;
    if (kind > 0 && base != nullptr && base->contains(name))
      order.base = asset_.index_in("accessors", base->at(name));
    orders_[order].push_back(&index);
  }
}

void Oven::transform(const Order& order, std::size_t result) {
  constexpr std::array kRoles = {Role::kXyz, Role::kNormal, Role::kTangent4};
  const auto kind = static_cast<std::size_t>(order.treatment);
  const Role role = kind < kRoles.size() ? kRoles[kind] : Role::kDirection;
  const Transform linear = order.treatment == Treatment::kNormalDelta ? normal_map(Transform(order.matrix))
                                                                      : Transform(order.matrix);
  const std::string name = fmt::format("accessor {}", order.accessor.value_or(0));

  auto place = result == order.accessor ? patches_.in_place(result) : std::nullopt;
  Values input;
  Values output;
  if (!place || place->first.encoding.type != Scalar::kFloat32 ||
      place->first.components != components_of(role)) {
    input = accessors_.read(order.accessor.value_or(0)).expect(name, components_of(role));
    output = Values::zeros({Scalar::kFloat32}, input.components, input.count);
    place.emplace(output, output.bytes.data());
  }
  const auto [shape, bytes] = *place;
  const bool moved = output.bytes.data() != nullptr;
  const Shape& from = moved ? input : shape;
  const Report report = with_error_context(name, [&, &to = shape, bytes = bytes] {
    return pass_.setup().engine.transform(
        linear, strided(role, from, to), {to.count, moved ? input.bytes.data() : bytes, bytes},
        {.allow_precision_loss = true, .arithmetic = pass_.setup().arithmetic}, pass_.setup().make_context());
  });
  if (order.base) divide_by_base(order, linear, shape, bytes);

  Json& accessor = json_["accessors"][result];
  if (role == Role::kXyz && !report.tally.bounds.empty()) {
    accessor.update({{"min", report.tally.bounds.min}, {"max", report.tally.bounds.max}});
    positions_.emplace_back(linear, from.encoding, report.tally.input_bounds);
  } else if (shape.count > 0 && (order.treatment == Treatment::kPositionDelta || accessor.contains("min"))) {
    set_range(accessor, shape, bytes);
  }
  if (role == Role::kXyz) total_.merge(report);
  if (moved) patches_.append(result, std::move(output), false);
}

// The base comes out of unit length, so its deltas are shortened by as much.
void Oven::divide_by_base(const Order& order, const Transform& linear, const Shape& shape,
                          std::byte* deltas) {
  const Values base =
      accessors_.read(order.base.value_or(0))
          .expect("a morph target's base", order.treatment == Treatment::kTangentDelta ? 4 : 3, shape.count);
  const Values images = Values::zeros({Scalar::kFloat64}, 3, base.count);
  pass_.setup().engine.transform(linear, strided(Role::kDirection, base, images),
                                 {base.count, base.bytes.data(), images.bytes.data()});
  for (std::uint64_t v = 0; v < shape.count; ++v) {
    const double length = std::hypot(images.at(v, 0), images.at(v, 1), images.at(v, 2));
    for (std::size_t c = 0; c < 3 && length > 0; ++c) {
      std::byte* delta = deltas + (v * shape.stride) + (c * sizeof(float));
      store(delta, static_cast<float>(load<float>(delta) / length));
    }
  }
}

void Oven::rewind(const Order& order, std::size_t result) {
  if (const auto place =
          result == order.accessor && order.mode == kTriangles ? patches_.in_place(result) : std::nullopt) {
    const auto [shape, bytes] = *place;
    visit_scalar(shape.encoding.type, [stride = shape.stride, count = shape.count, bytes = bytes](auto zero) {
      for (std::uint64_t i = 2; i < count; i += 3) {
        const auto last = load<decltype(zero)>(bytes + (i * stride));
        store(bytes + (i * stride), load<decltype(zero)>(bytes + ((i - 1) * stride)));
        store(bytes + ((i - 1) * stride), last);
      }
    });
    return;
  }
  std::vector<std::uint32_t> indices =
      order.accessor ? accessors_.indices({{"indices", *order.accessor}}, std::uint64_t{1} << 32)
                     : accessors_.indices(Json::object(), order.vertices);
  for (std::size_t i = 2; order.mode == kTriangles && i < indices.size(); i += 3)
    std::swap(indices[i - 1], indices[i]);
  if (order.mode == kFan && !indices.empty()) std::reverse(indices.begin() + 1, indices.end());
  if (order.mode == kStrip) turn_strip_over(indices, 0);
  const bool small = indices.empty() || std::ranges::max(indices) < 0xFFFF;
  Values values = Values::zeros({small ? Scalar::kUint16 : Scalar::kUint32}, 1, indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) values.set(i, 0, indices[i]);
  patches_.append(result, std::move(values), true);
}

// A small part is judged by the size of the whole.
void Oven::check_precision() const {
  TransformStats tally = total_.tally;
  for (const auto& [transform, encoding, bounds] : positions_) {
    tally.input_bounds = bounds;
    const auto loss = describe_precision_loss(transform, encoding, {Scalar::kFloat32}, tally);
    if (loss && !pass_.setup().keeps_precision)
      throw_error(Cause::kPrecisionLost,
                  "precision would be lost: {}. Leave out --bake, or pass --precision keep to round anyway",
                  *loss);
  }
}

}  // namespace vexform::formats::gltf
