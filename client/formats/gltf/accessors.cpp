#include "vexform/client/formats/gltf/accessors.h"

#include <numeric>

#include "vexform/client/formats/gltf/compression.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

// Of an accessor with no view, whose zeros take no room in the file.
constexpr std::uint64_t kMaxImpliedElements = 1 << 25;

Encoding encoding_of(Scalar type, bool normalised) {
  Encoding encoding{type};
  if (normalised && is_integer(type))
    encoding.scale.fill(1 / (get_representable_range(encoding, 0).high - 0.5));
  return encoding;
}

Scalar scalar_of(const Json& object) {
  switch (const std::uint64_t code = whole_member(object, "componentType")) {
    case 5120: return Scalar::kInt8;
    case 5121: return Scalar::kUint8;
    case 5122: return Scalar::kInt16;
    case 5123: return Scalar::kUint16;
    case 5125: return Scalar::kUint32;
    case 5126: return Scalar::kFloat32;
    default: throw_error(Cause::kBadData, "its componentType is {}, which glTF does not have", code);
  }
}

Shape shape_of(const Json& accessor) {
  static const std::map<std::string, std::size_t> kComponents = {
      {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT2", 4}, {"MAT3", 9}, {"MAT4", 16}};
  const auto type = kComponents.find(accessor.value("type", ""));
  if (type == kComponents.end())
    throw_error(Cause::kBadData, "its type is {}", quote(member(accessor, "type").dump()));
  Shape shape{encoding_of(scalar_of(accessor), accessor.value("normalized", false)), type->second,
              whole_member(accessor, "count")};
  shape.stride = shape.element_bytes();
  return shape;
}

const Json& meshopt_of(const Json& view) {
  const Json& old_name = member(member(view, "extensions"), "EXT_meshopt_compression");
  return old_name.is_null() ? member(member(view, "extensions"), "KHR_meshopt_compression") : old_name;
}

// Gives `shape` the view's stride, and returns where it starts in the view.
std::uint64_t fit_into(const Json& view, const Json& source, Shape& shape, bool strided) {
  if (const std::uint64_t stride = whole_member(view, "byteStride", 0); strided && stride > 0)
    shape.stride = stride;
  if (shape.stride < shape.element_bytes() || shape.stride > 252)
    throw_error(Cause::kBadData, "its view has a byteStride of {}, for elements of {} bytes", shape.stride,
                shape.element_bytes());
  const std::uint64_t offset = whole_member(source, "byteOffset", 0);
  if (offset + shape.span_bytes() > whole_member(view, "byteLength")) {
    throw_error(Cause::kBadData, "its {} elements would end at byte {} of a view that has {}", shape.count,
                offset + shape.span_bytes(), whole_member(view, "byteLength"));
  }
  return offset;
}

// The lowest normalised integer stands for -1, as the next does.
void clamp_lowest(const Values& values) {
  if (!values.encoding.scaled() || get_representable_range(values.encoding, 0).low > -1) return;
  for (std::uint64_t element = 0; element < values.count; ++element) {
    for (std::size_t c = 0; c < values.components; ++c) {
      if (values.at(element, c) < -1) values.set(element, c, -1);
    }
  }
}

}  // namespace

Values Values::zeros(const Encoding& encoding, std::size_t components, std::uint64_t count) {
  const Shape shape{encoding, components, count, components * size_of(encoding.type)};
  Values values{shape, Buffer::on_host(shape.span_bytes())};
  std::fill_n(values.bytes.data(), shape.span_bytes(), std::byte{});
  return values;
}

Values Values::pick(std::span<const std::uint32_t> elements) const {
  Values some = zeros(encoding, components, elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i)
    std::copy_n(place(elements[i]), element_bytes(), some.place(i));
  return some;
}

Values&& Values::expect(std::string_view what, std::size_t wanted_components,
                        std::optional<std::uint64_t> wanted_count) && {
  if (components != wanted_components || count != wanted_count.value_or(count)) {
    throw_error(Cause::kBadData, "{} has {} elements of {} numbers; expected {} of {}",
                replace_control_characters(what), count, components, wanted_count.value_or(count),
                wanted_components);
  }
  return std::move(*this);
}

Values Accessors::read(const Json& index) {
  const Json& accessor = asset_.item("accessors", index);
  return with_error_context(fmt::format("accessor {}", index.dump()), [&] {
    const Shape shape = shape_of(accessor);
    if (!accessor.contains("bufferView") && shape.count > kMaxImpliedElements)
      throw_error(Cause::kBadData, "it claims {} elements, and has no data", shape.count);
    Values values = accessor.contains("bufferView")
                        ? read_view(accessor, shape, true)
                        : Values::zeros(shape.encoding, shape.components, shape.count);
    if (accessor.contains("sparse")) apply_sparse(accessor.at("sparse"), values);
    clamp_lowest(values);
    return values;
  });
}

std::optional<Stretch> Accessors::locate(const Json& accessor) const {
  if (!accessor.contains("bufferView")) return std::nullopt;
  const Json& view = asset_.item("bufferViews", accessor.at("bufferView"));
  if (!meshopt_of(view).is_null()) return std::nullopt;
  Stretch stretch{shape_of(accessor), asset_.index_in("buffers", member(view, "buffer"))};
  stretch.offset = whole_member(view, "byteOffset", 0) + fit_into(view, accessor, stretch, true);
  asset_.check_holds(stretch.buffer, stretch.offset, stretch.span_bytes());
  return stretch;
}

Values Accessors::read_view(const Json& source, Shape shape, bool strided) {
  const std::size_t number = asset_.index_in("bufferViews", member(source, "bufferView"));
  const Json& view = list(asset_.json(), "bufferViews")[number];
  const std::uint64_t offset = fit_into(view, source, shape, strided);
  const Json& meshopt = meshopt_of(view);
  // An uncompressed fallback can be read whatever the version of the compression.
  if (meshopt.is_null() || asset_.item("buffers", member(view, "buffer")).contains("uri")) {
    Json part = {{"buffer", member(view, "buffer")},
                 {"byteOffset", whole_member(view, "byteOffset", 0) + offset},
                 {"byteLength", shape.span_bytes()}};
    return {shape, read_bytes(part)};
  }
  if (!inflated_.contains(number)) inflated_[number] = decode_meshopt(meshopt, read_bytes(meshopt));
  const Buffer& all = inflated_[number];
  if (offset + shape.span_bytes() > all.size)
    throw_error(Cause::kBadData, "its view decodes to only {} bytes", all.size);
  Values values{shape, Buffer::on_host(shape.span_bytes())};
  std::copy_n(all.data() + offset, shape.span_bytes(), values.bytes.data());
  return values;
}

Buffer Accessors::read_bytes(const Json& view) const {
  const std::size_t buffer = asset_.index_in("buffers", member(view, "buffer"));
  const std::uint64_t offset = whole_member(view, "byteOffset", 0);
  asset_.check_holds(buffer, offset, whole_member(view, "byteLength"));
  Buffer bytes = Buffer::on_host(whole_member(view, "byteLength"));
  asset_.read(buffer, offset, {bytes.data(), bytes.size});
  return bytes;
}

void Accessors::apply_sparse(const Json& sparse, const Values& values) {
  const std::uint64_t count = whole_member(sparse, "count");
  const Scalar type = scalar_of(member(sparse, "indices"));
  const Values where = read_view(member(sparse, "indices"), {{type}, 1, count, size_of(type)}, false);
  const Values what = read_view(member(sparse, "values"),
                                {values.encoding, values.components, count, values.element_bytes()}, false);
  for (std::uint64_t i = 0; i < count; ++i) {
    if (!(where.at(i) >= 0 && where.at(i) < static_cast<double>(values.count)))
      throw_error(Cause::kBadData, "a sparse index is {}, of {} elements", where.at(i), values.count);
    std::copy_n(what.place(i), values.element_bytes(), values.place(static_cast<std::uint64_t>(where.at(i))));
  }
}

const Accessors::Decoded* Accessors::draco_of(const Json& primitive) {
  const Json& draco = member(member(primitive, "extensions"), "KHR_draco_mesh_compression");
  if (draco.is_null()) return nullptr;
  const std::size_t view = asset_.index_in("bufferViews", member(draco, "bufferView"));
  if (!draco_ || draco_->first != view)
    draco_.emplace(view, decode_draco(read_bytes(list(asset_.json(), "bufferViews")[view])));
  return &draco_->second;
}

std::optional<Values> Accessors::attribute(const Json& primitive, std::string_view name) {
  const Json& index = member(member(primitive, "attributes"), name);
  if (index.is_null()) return std::nullopt;
  const Json& id = member(
      member(member(member(primitive, "extensions"), "KHR_draco_mesh_compression"), "attributes"), name);
  if (id.is_null()) return read(index);
  const auto& attributes = draco_of(primitive)->attributes;
  const auto found = attributes.find(whole(id, name));
  if (found == attributes.end()) throw_error(Cause::kBadData, "its Draco data has no {}", name);
  const Values& decoded = found->second;
  Values copy = Values::zeros(
      encoding_of(decoded.encoding.type, asset_.item("accessors", index).value("normalized", false)),
      decoded.components, decoded.count);
  std::copy_n(decoded.bytes.data(), decoded.span_bytes(), copy.bytes.data());
  return copy;
}

std::vector<std::uint32_t> Accessors::indices(const Json& primitive, std::uint64_t vertices) {
  std::vector<std::uint32_t> all;
  if (const Decoded* draco = draco_of(primitive)) {
    all = draco->indices;
  } else if (!primitive.contains("indices")) {
    all.resize(vertices);
    std::ranges::iota(all, 0);
  } else {
    const Values values = read(primitive.at("indices")).expect("indices", 1);
    if (!is_integer(values.encoding.type)) throw_error(Cause::kBadData, "its indices are not integers");
    all.resize(values.count);
    visit_scalar(values.encoding.type, [&](auto zero) {
      for (std::size_t i = 0; i < all.size(); ++i)
        all[i] = static_cast<std::int64_t>(load<decltype(zero)>(values.bytes.data() + (i * values.stride)));
      // The largest value restarts a strip. Lines and points have no faces, so only their vertices matter.
      if (whole_member(primitive, "mode", 4) < 4)
        std::erase(all, UINT32_MAX >> (32 - (8 * std::min<std::size_t>(sizeof(zero), 4))));
    });
  }
  if (!all.empty()) check_index(std::ranges::max(all), vertices);
  return all;
}

}  // namespace vexform::formats::gltf
