#include "vexform/proto/layout_messages.h"

#include <algorithm>

#include "vexform/proto/fields.h"

namespace vexform::wire {
namespace {

void write(const Encoding& encoding, v1::Encoding* out) {
  out->set_type(enum_to_wire<v1::ScalarType>(encoding.type));
  out->set_big_endian(encoding.big_endian);
  if (!encoding.scaled()) return;
  append(encoding.scale, out->mutable_scale());
  append(encoding.bias, out->mutable_bias());
}

void read(const google::protobuf::RepeatedField<double>& numbers, Vec3& vector, std::string_view field) {
  if (numbers.empty()) return;
  check_count(numbers.size(), 3, field);
  std::ranges::copy(numbers, vector.begin());
}

Encoding read(const v1::Encoding& message) {
  Encoding encoding{.big_endian = message.big_endian()};
  if (message.type() != v1::SCALAR_TYPE_UNSPECIFIED)
    encoding.type = enum_from_wire(message.type(), Scalar::kUint64, "type");
  read(message.scale(), encoding.scale, "scale");
  read(message.bias(), encoding.bias, "bias");
  return encoding;
}

std::uint16_t at_most(std::uint32_t value, std::size_t limit, std::string_view field) {
  if (value > limit) throw_error(Cause::kBadArgument, "{}: {} is over the limit of {}", field, value, limit);
  return static_cast<std::uint16_t>(value);
}

Role role_of(const v1::Attribute& message) {
  return message.role() == v1::ROLE_UNSPECIFIED ? Role::kXyz
                                                : enum_from_wire(message.role(), Role::kLinear, "role");
}

Attribute read(const v1::Attribute& message) {
  Attribute attribute{
      .role = role_of(message),
      .map_order = static_cast<std::uint8_t>(at_most(message.map_order(), kMaxComponents, "map_order")),
      .map_start = at_most(message.map_start(), kMaxMapEntries, "map_start"),
      .input = AttributeStorage::adjacent(with_error_context("input", [&] { return read(message.input()); }),
                                          {0, at_most(message.offset(), kMaxRecordBytes, "offset")})};
  attribute.output.encoding = message.has_output()
                                  ? with_error_context("output", [&] { return read(message.output()); })
                                  : attribute.input.encoding;
  if (message.component_offsets_size() == 0) return attribute;
  if (message.offset() != 0)
    throw_error(Cause::kBadArgument, "offset: give it or component_offsets, not both");
  check_count(message.component_offsets_size(), static_cast<int>(attribute.components()),
              "component_offsets");
  std::ranges::transform(message.component_offsets(), attribute.input.locations.begin(),
                         [](std::uint32_t offset) {
                           return FieldLocation{0, at_most(offset, kMaxRecordBytes, "component_offsets")};
                         });
  return attribute;
}

}  // namespace

void to_wire(const Layout& layout, v1::Layout* out) {
  out->set_stride(layout.input_strides()[0]);
  append(layout.maps(), out->mutable_maps());
  for (const Attribute& attribute : layout.attributes()) {
    v1::Attribute* message = out->add_attributes();
    message->set_role(enum_to_wire<v1::Role>(attribute.role));
    message->set_map_order(attribute.map_order);
    message->set_map_start(attribute.map_start);
    for (std::size_t c = 0; c < attribute.components(); ++c)
      message->add_component_offsets(attribute.input.locations[c].offset);
    write(attribute.input.encoding, message->mutable_input());
    write(attribute.output.encoding, message->mutable_output());
  }
}

Layout from_wire(const v1::Layout& message) {
  return with_error_context("layout", [&] {
    at_most(message.attributes_size(), kMaxAttributes, "attributes");
    std::vector<Attribute> attributes;
    for (const v1::Attribute& attribute : message.attributes()) {
      try {
        attributes.push_back(read(attribute));
      } catch (const Error& error) {
        throw_error(error.cause(), "attributes[{}]: {}", attributes.size(), error.what());
      }
    }
    if (attributes.empty()) attributes.push_back(read(v1::Attribute()));
    std::size_t end = 0;
    for (const Attribute& attribute : attributes) {
      for (std::size_t c = 0; c < attribute.components(); ++c) {
        end = std::max<std::size_t>(
            end, attribute.input.locations[c].offset + size_of(attribute.input.encoding.type));
      }
    }
    return Layout::records(message.stride() != 0 ? message.stride() : end, std::move(attributes),
                           {message.maps().begin(), message.maps().end()});
  });
}

bool names_position_output(const v1::Layout& message) {
  return std::ranges::any_of(message.attributes(), [](const v1::Attribute& attribute) {
    return is_position(role_of(attribute)) && attribute.has_output();
  });
}

}  // namespace vexform::wire
