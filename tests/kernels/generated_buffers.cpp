#include "generated_buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace vexform::testing {
namespace {

using enum Role;
using enum Scalar;

constexpr std::size_t kGuard = 64;

Attribute encoded(std::uint16_t offset, Role role, const Encoding& input, const Encoding& output) {
  return {.role = role, .input = AttributeStorage::adjacent(input, {0, offset}), .output = {output}};
}

Attribute mapped(std::uint16_t offset, std::uint8_t order, Scalar type) {
  Attribute attribute = Attribute::at(offset, kLinear, type);
  attribute.map_order = order;
  attribute.map_start = order % 3;
  return attribute;
}

Layout column_major() {
  AttributeStorage field{{kFloat32}, {{{2, 0}, {0, 0}, {1, 0}}}};
  return {{4, 4, 4, 2}, {4, 4, 4, 2}, {{.input = field, .output = field}}, {{{3, 0}, {3, 0}, 2}}};
}

Layout columns_to_rows() {
  const AttributeStorage columns{{kFloat64}, {{{1, 0}, {2, 0}, {0, 0}}}};
  return {{8, 8, 8}, {24}, {{.input = columns, .output = AttributeStorage::adjacent({kFloat64})}}};
}

Layout shuffled_components() {
  Attribute position = Attribute::at(0, kXyz, kFloat32);
  Attribute normal = Attribute::at(0, kNormal, kFloat32);
  position.input.locations = {{{0, 17}, {0, 9}, {0, 1}}};
  normal.input.locations = {{{0, 5}, {0, 13}, {0, 21}}};
  return Layout::records(25, {position, normal});
}

Layout splats() {
  std::vector<double> maps(52);
  for (std::size_t i = 0; i < maps.size(); ++i) maps[i] = std::sin(static_cast<double>(i));
  return Layout::records(104,
                         {Attribute::at(0, kXyz, kFloat32), mapped(12, 4, kFloat32), mapped(28, 7, kFloat32),
                          mapped(56, 5, kFloat64), mapped(96, 1, kFloat32)},
                         maps);
}

std::vector<NamedLayout> make_layouts() {
  const Encoding big32{kFloat32, true};
  const Encoding big64{kFloat64, true};
  const Encoding survey{kInt32, false, {0.001, 0.001, 0.01}, {5, -7, 2}};
  const Encoding resurvey{kInt32, true, {0.01, 0.01, 0.25}, {-100, 3, 0}};
  const Encoding unit16{kInt16, false, {1. / 32767, 1. / 32767, 1. / 32767}};
  const Encoding unit8{kUint8, false, {2. / 255, 2. / 255, 2. / 255}, {-1, -1, -1}};
  const auto at = [](std::uint16_t offset, Role role, Scalar type = kFloat32) {
    return Attribute::at(offset, role, type);
  };
  return {
      {"xyz32", Layout::packed(kXyz, kFloat32)},
      {"xyz64", Layout::packed(kXyz, kFloat64)},
      {"xy32", Layout::packed(kXy, kFloat32)},
      {"xy64", Layout::packed(kXy, kFloat64)},
      {"xyzw32", Layout::packed(kXyzw, kFloat32)},
      {"xyzw64", Layout::packed(kXyzw, kFloat64)},
      {"widening", Layout::packed(kXyz, kFloat32, kFloat64)},
      {"narrowing", Layout::packed(kXyz, kFloat64, kFloat32)},
      {"normals alone", Layout::packed(kNormal, kFloat32)},
      {"intensity", Layout::records(16, {at(0, kXyz)})},
      {"vertex", Layout::records(32, {at(0, kXyz), at(12, kNormal)})},
      {"unaligned", Layout::records(27, {at(3, kXyz), at(15, kNormal)})},
      {"unaligned widening",
       Layout::records(28, {Attribute::at(1, kXyz, kFloat32, kFloat64), at(15, kNormal)})},
      {"unaligned doubles",
       Layout::records(83, {at(1, kXyz, kFloat64), at(25, kNormal, kFloat64), at(50, kTangent4, kFloat64)})},
      {"every vector", Layout::records(68, {at(52, kXyzw), at(0, kNormal), at(12, kTangent),
                                            at(24, kTangent4), at(40, kDirection)})},
      {"flat vertex", Layout::records(21, {at(1, kXy), at(9, kNormal)})},
      {"facet", Layout::records(50, {at(0, kNormal), at(12, kXyz), at(24, kXyz), at(36, kXyz)})},
      {"big-endian",
       Layout::records(37, {encoded(0, kXyz, big64, big64), encoded(24, kNormal, big32, big32)})},
      {"scaled integers", Layout::records(34, {encoded(0, kXyz, survey, resurvey),
                                               encoded(14, kNormal, unit16, unit8), at(20, kDirection)})},
      {"whole numbers", Layout::packed(kXyz, kInt16, kInt64)},
      {"shuffled", shuffled_components()},
      {"splats", splats()},
      {"separate arrays", Layout::arrays({{kXyz, kFloat32}, {kNormal, kFloat32}, {kDirection, kFloat64}})},
      {"view", Layout::arrays({{kXyz, kFloat32, {}, 16, 16}})},
      {"view to packed", Layout::arrays({{kXyz, kFloat64, {}, 40, 0}})},
      {"column-major", column_major()},
      {"columns to rows", columns_to_rows()},
      {"wide", Layout::records(3001, {at(2900, kXyz)})},
  };
}

}  // namespace

const std::vector<NamedLayout>& layouts() {
  static const std::vector<NamedLayout> kAll = make_layouts();
  return kAll;
}

const Layout& layout_named(std::string_view name) {
  return std::ranges::find(layouts(), name, &NamedLayout::name)->layout;
}

std::vector<Transform> transforms_for(const Layout& layout) {
  const Attribute* position = layout.position();
  std::vector<std::string_view> chains = {"scale 2 0.3 1 | rotate z 33 | translate 1.5 -2 0",
                                          "mirror x | shear yx 0.7"};
  if (position == nullptr || position->role != kXy) {
    chains.insert(chains.end(),
                  {"scale 2 -0.3 5 | rotate axis 1 2 3 40 | translate 7 8 9", "scale 1 0 1 | rotate x 10"});
  }
  // Integers cannot hold the NaN of a point with no image.
  if (position != nullptr && !is_integer(position->output.encoding.type)) {
    chains.emplace_back("matrix2d rows 1.1 0.2 5 -0.1 0.9 6 0.25 0 1");
    if (position->role != kXy) {
      chains.emplace_back("translate 0 0 -200 | perspective 60 1.5 0.1 900 | viewport 0 0 640 480");
      chains.emplace_back(
          "rotate y 20 | pinhole 700 710 600 170 | matrix2d rows 1 0 0 0 1 0 0.001 0 1 projective");
    }
  }
  std::vector<Transform> transforms;
  for (const std::string_view chain : chains) transforms.push_back(Chain::parse(chain).compose());
  return transforms;
}

GeneratedBuffers::GeneratedBuffers(const Layout& layout, const Shape& shape)
    : layout_(&layout), shape_(shape) {
  std::mt19937_64 random(shape.count);
  const auto add = [&](std::uint64_t span, std::size_t shift) {
    for (Line& line : arrays_.emplace_back((span + shift + (3 * kGuard)) / sizeof(Line))) {
      for (std::size_t i = 0; i < sizeof(Line); i += 8) store(&line.bytes[i], random());
    }
  };
  for (std::size_t a = 0; a < layout.input_strides().size(); ++a)
    add(layout.input_span(a, shape.count), shape.input_shift);
  for (std::size_t a = 0; !shape.in_place && a < layout.output_strides().size(); ++a)
    add(layout.output_span(a, shape.count), shape.output_shift);
  fill(shape.values);
}

Chunk GeneratedBuffers::chunk() {
  Chunk chunk;
  chunk.count = shape_.count;
  const std::size_t inputs = layout_->input_strides().size();
  for (std::size_t a = 0; a < arrays_.size(); ++a) {
    std::byte* start = reinterpret_cast<std::byte*>(arrays_[a].data()) + kGuard;
    if (a < inputs) chunk.inputs[a] = chunk.outputs[a] = start + shape_.input_shift;
    if (a >= inputs) chunk.outputs[a - inputs] = start + shape_.output_shift;
  }
  return chunk;
}

void GeneratedBuffers::fill(Values values) {
  constexpr std::array kHostile = {
      std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, 0.0, -0.0, 1e-42, -4.0, 1e25};
  std::mt19937_64 random(shape_.count + 1);
  const Chunk all = chunk();
  for (std::uint64_t i = 0; i < shape_.count; ++i) {
    // Hostile records come in bursts, so that clean tiles and spoilt ones follow each other.
    const bool spoilt = values == Values::kHostile && i / 300 % 3 != 1 && random() % 4 == 0;
    for (const Attribute& attribute : layout_->attributes()) {
      const bool zero = spoilt && random() % 4 == 0;
      for (std::size_t c = 0; c < attribute.components(); ++c) {
        double value = (static_cast<double>(random() >> 11) * 0x1p-53 * 100) - 50;
        if (c == 3 && random() % 2 == 0) value = 1;
        const bool needs_finite =
            is_integer(attribute.output.encoding.type) || is_integer(attribute.input.encoding.type);
        if (spoilt && !needs_finite && random() % 2 == 0) value = kHostile[random() % kHostile.size()];
        const FieldLocation place = attribute.input.locations[c];
        encode(attribute.input.encoding, c, zero ? 0 : value,
               const_cast<std::byte*>(all.inputs[place.array]) + (i * layout_->input_strides()[place.array]) +
                   place.offset);
      }
    }
  }
}

void GeneratedBuffers::canonicalise_nans() {
  const Chunk all = chunk();
  for (const Attribute& attribute : layout_->attributes()) {
    for (std::size_t c = 0; c < attribute.components(); ++c) {
      const FieldLocation place = attribute.output.locations[c];
      for (std::uint64_t i = 0; i < shape_.count; ++i) {
        std::byte* at =
            all.outputs[place.array] + (i * layout_->output_strides()[place.array]) + place.offset;
        if (std::isnan(decode(attribute.output.encoding, c, at)))
          encode(attribute.output.encoding, c, std::nan(""), at);
      }
    }
  }
}

std::string GeneratedBuffers::difference_from(GeneratedBuffers& expected) {
  canonicalise_nans();
  expected.canonicalise_nans();
  for (std::size_t a = 0; a < arrays_.size(); ++a) {
    const auto ours = std::as_bytes(std::span(arrays_[a]));
    const auto theirs = std::as_bytes(std::span(expected.arrays_[a]));
    if (std::memcmp(ours.data(), theirs.data(), ours.size()) == 0) continue;
    return fmt::format("array {} differs {} bytes after its guard", a,
                       std::ranges::mismatch(ours, theirs).in1 - ours.begin() - std::ptrdiff_t{kGuard});
  }
  return "";
}

}  // namespace vexform::testing
