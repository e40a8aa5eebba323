#include "vexform/core/layout.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>

#include "vexform/core/error.h"

namespace vexform {
namespace {

// Bytes that one component or passage takes in a record.
struct ByteRange {
  FieldLocation place;
  std::uint32_t size = 0;
  std::size_t attribute = 0;  // Past the last attribute for a passage.
  std::size_t component = 0;

  [[nodiscard]] std::uint32_t end() const { return place.offset + size; }
};

std::vector<ByteRange> sorted_runs(std::span<const Attribute> attributes, AttributeStorage Attribute::* side,
                                   std::span<const PassthroughRange> passthrough_ranges = {},
                                   FieldLocation PassthroughRange::* end = nullptr) {
  std::vector<ByteRange> runs;
  runs.reserve((attributes.size() * kMaxComponents) + passthrough_ranges.size());
  for (std::size_t a = 0; a < attributes.size(); ++a) {
    const AttributeStorage& field = attributes[a].*side;
    for (std::size_t c = 0; c < attributes[a].components(); ++c) {
      runs.push_back({field.locations[c], size_of(field.encoding.type), a, c});
    }
  }
  for (const PassthroughRange& passage : passthrough_ranges)
    runs.push_back({passage.*end, passage.size, attributes.size()});
  std::ranges::sort(runs, {}, [](const ByteRange& run) {
    return std::tuple(run.place.array, run.place.offset, run.attribute);
  });
  return runs;
}

// Checks that the runs lie apart and within their records. Returns how far each array's reach.
std::array<std::uint32_t, kMaxArrays> extents_of(std::span<const ByteRange> runs, std::size_t attributes,
                                                 std::span<const std::uint32_t> strides) {
  std::array<std::uint32_t, kMaxArrays> extents{};
  for (const ByteRange& run : runs) {
    const auto name = [&] {
      return run.attribute < attributes ? fmt::format("attributes[{}]", run.attribute) : "a passage";
    };
    const std::size_t array = run.place.array;
    if (array >= strides.size())
      throw_error(Cause::kBadArgument, "{} is in array {}, which has no stride", name(), array);
    if (run.end() > strides[array]) {
      throw_error(Cause::kBadArgument, "{} reaches byte {}, past the stride of {}", name(), run.end(),
                  strides[array]);
    }
    if (run.place.offset < extents[array]) {
      throw_error(Cause::kBadArgument, "{} overlaps another component at byte {}", name(), run.place.offset);
    }
    extents[array] = run.end();
  }
  for (std::size_t array = 0; array < strides.size(); ++array) {
    if (extents[array] == 0) throw_error(Cause::kBadArgument, "array {} holds nothing", array);
  }
  return extents;
}

void check_encoding(const Encoding& encoding, Role role) {
  if (!encoding.scaled()) return;
  if (!is_integer(encoding.type))
    throw_error(Cause::kBadArgument, "scale and bias are for integer types only");
  if (role == Role::kXyzw) throw_error(Cause::kBadArgument, "xyzw takes no scale or bias");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!std::isnormal(encoding.scale[axis]) || encoding.scale[axis] < 0 ||
        !std::isfinite(encoding.bias[axis])) {
      throw_error(Cause::kBadArgument, "scale must be positive and finite, and bias finite");
    }
  }
}

void check_integer_output(const Attribute& attribute) {
  const Encoding& encoding = attribute.output.encoding;
  if (!is_integer(encoding.type) || is_position(attribute.role)) return;
  if (attribute.role == Role::kDirection || attribute.role == Role::kLinear) {
    throw_error(Cause::kBadArgument, "this role needs a float output type");
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto range = get_representable_range(encoding, axis);
    if (range.low >= -1 || range.high <= 1 || encoding.scale[axis] >= 1) {
      throw_error(Cause::kBadArgument,
                  "a unit vector stored as integers needs a scale that spreads -1 to 1 over them");
    }
  }
}

void check_attributes(std::span<const Attribute> attributes, std::span<const double> maps) {
  if (attributes.empty() || attributes.size() > kMaxAttributes) {
    throw_error(Cause::kBadArgument, "attributes: 1 to {} are needed, not {}", kMaxAttributes,
                attributes.size());
  }
  if (maps.size() > kMaxMapEntries || !std::ranges::all_of(maps, [](double v) { return std::isfinite(v); })) {
    throw_error(Cause::kBadArgument, "maps: at most {} numbers, all finite", kMaxMapEntries);
  }
  const Attribute* position = nullptr;
  for (std::size_t a = 0; a < attributes.size(); ++a) {
    const Attribute& attribute = attributes[a];
    with_error_context(fmt::format("attributes[{}]", a), [&] {
      const std::size_t k = attribute.components();
      if (attribute.role == Role::kLinear &&
          (k == 0 || k > kMaxComponents || attribute.map_start + (k * k) > maps.size())) {
        throw_error(Cause::kBadArgument, "a linear map has order 1 to {}, and its rows must lie in maps",
                    kMaxComponents);
      }
      check_encoding(attribute.input.encoding, attribute.role);
      check_encoding(attribute.output.encoding, attribute.role);
      check_integer_output(attribute);
      if (!is_position(attribute.role)) return;
      if (position == nullptr) position = &attribute;
      if (attribute.role != position->role || attribute.input.encoding != position->input.encoding ||
          attribute.output.encoding != position->output.encoding) {
        throw_error(Cause::kBadArgument, "the positions of one record must have the same role and types");
      }
    });
  }
}

bool stays_in_place(const Attribute& attribute) {
  const std::span from(attribute.input.locations.data(), attribute.components());
  const std::span to(attribute.output.locations.data(), attribute.components());
  return size_of(attribute.input.encoding.type) == size_of(attribute.output.encoding.type) &&
         std::ranges::equal(from, to);
}

}  // namespace

AttributeStorage AttributeStorage::adjacent(const Encoding& encoding, FieldLocation first) {
  AttributeStorage field{encoding};
  for (std::size_t c = 0; c < kMaxComponents; ++c) {
    // Saturates, so that a component beyond the largest record is refused and does not wrap.
    const std::size_t offset = std::min(first.offset + (c * size_of(encoding.type)), kMaxRecordBytes);
    field.locations[c] = {first.array, static_cast<std::uint16_t>(offset)};
  }
  return field;
}

Attribute Attribute::at(std::uint16_t offset, Role role, Scalar type, std::optional<Scalar> output) {
  return {.role = role,
          .input = AttributeStorage::adjacent({type}, {0, offset}),
          .output = AttributeStorage::adjacent({output.value_or(type)}, {0, offset})};
}

Layout::Layout(std::vector<std::uint32_t> input_strides, std::vector<std::uint32_t> output_strides,
               std::vector<Attribute> attributes, std::vector<PassthroughRange> passthrough_ranges,
               std::vector<double> maps)
    : input_strides_(std::move(input_strides)),
      output_strides_(std::move(output_strides)),
      attributes_(std::move(attributes)),
      passthrough_ranges_(std::move(passthrough_ranges)),
      maps_(std::move(maps)),
      input_bytes_(std::accumulate(input_strides_.begin(), input_strides_.end(), std::size_t{0})),
      output_bytes_(std::accumulate(output_strides_.begin(), output_strides_.end(), std::size_t{0})) {
  if (std::max(input_strides_.size(), output_strides_.size()) > kMaxArrays) {
    throw_error(Cause::kBadArgument, "more than {} arrays", kMaxArrays);
  }
  if (passthrough_ranges_.size() > kMaxPassthroughRanges) {
    throw_error(Cause::kBadArgument, "the bytes that pass through lie in more than {} runs",
                kMaxPassthroughRanges);
  }
  check_attributes(attributes_, maps_);

  const auto inputs =
      sorted_runs(attributes_, &Attribute::input, passthrough_ranges_, &PassthroughRange::from);
  const auto outputs =
      sorted_runs(attributes_, &Attribute::output, passthrough_ranges_, &PassthroughRange::to);
  input_extents_ = extents_of(inputs, attributes_.size(), input_strides_);
  output_extents_ = extents_of(outputs, attributes_.size(), output_strides_);

  const auto position = std::ranges::find_if(attributes_, is_position, &Attribute::role);
  if (position != attributes_.end()) position_ = position - attributes_.begin();
  supports_in_place_ =
      input_strides_ == output_strides_ && std::ranges::all_of(attributes_, stays_in_place) &&
      std::ranges::all_of(passthrough_ranges_, [](const PassthroughRange& p) { return p.from == p.to; });
  std::size_t written = 0;
  for (const ByteRange& run : outputs) written += run.size;
  fills_output_ = written == output_bytes();
}

Layout Layout::packed(Role role, Scalar type, std::optional<Scalar> output_type) {
  return arrays({{role, type, output_type}});
}

Layout Layout::records(std::size_t stride, std::vector<Attribute> attributes, std::vector<double> maps) {
  const auto check_size = [](std::size_t size) {
    if (size > kMaxRecordBytes) {
      throw_error(Cause::kBadArgument, "stride: a record of {} bytes is over the limit of {}", size,
                  kMaxRecordBytes);
    }
    return static_cast<std::uint16_t>(size);
  };
  const std::vector<std::uint32_t> strides = {check_size(stride)};
  check_attributes(attributes, maps);
  const std::vector<ByteRange> runs = sorted_runs(attributes, &Attribute::input);
  extents_of(runs, attributes.size(), strides);

  std::vector<PassthroughRange> passthrough_ranges;
  std::uint16_t from = 0;
  std::uint16_t to = 0;
  const auto pass_until = [&](std::size_t offset) {
    if (offset == from) return;
    passthrough_ranges.push_back({{0, from}, {0, to}, static_cast<std::uint16_t>(offset - from)});
    to = check_size(to + offset - from);
  };
  for (const ByteRange& run : runs) {
    pass_until(run.place.offset);
    AttributeStorage& output = attributes[run.attribute].output;
    output.locations[run.component] = {0, to};
    from = static_cast<std::uint16_t>(run.end());
    to = check_size(to + size_of(output.encoding.type));
  }
  pass_until(stride);
  return {strides, {to}, std::move(attributes), std::move(passthrough_ranges), std::move(maps)};
}

Layout Layout::arrays(const std::vector<ArraySpec>& arrays) {
  std::vector<std::uint32_t> input_strides;
  std::vector<std::uint32_t> output_strides;
  std::vector<Attribute> attributes;
  for (const ArraySpec& array : arrays) {
    const FieldLocation start = {static_cast<std::uint16_t>(attributes.size()), 0};
    const Scalar output_type = array.output_type.value_or(array.type);
    const auto stride = [&](std::uint32_t given, Scalar type) {
      return given != 0 ? given : static_cast<std::uint32_t>(components_of(array.role)) * size_of(type);
    };
    input_strides.push_back(stride(array.input_stride, array.type));
    output_strides.push_back(stride(array.output_stride, output_type));
    attributes.push_back({.role = array.role,
                          .input = AttributeStorage::adjacent({array.type}, start),
                          .output = AttributeStorage::adjacent({output_type}, start)});
  }
  return {std::move(input_strides), std::move(output_strides), std::move(attributes)};
}

std::uint64_t Layout::input_span(std::size_t array, std::uint64_t count) const {
  return count == 0 ? 0 : ((count - 1) * input_strides_[array]) + input_extents_[array];
}

std::uint64_t Layout::output_span(std::size_t array, std::uint64_t count) const {
  return count == 0 ? 0 : ((count - 1) * output_strides_[array]) + output_extents_[array];
}

}  // namespace vexform
