#include "vexform/client/formats/las/points.h"

#include "vexform/client/formats/decomposition.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::las {

Points::Points(const InputFile& file, const Header& header) : header_(header) {
  add_standard();
  if (const Vlr* extra = header.find("LASF_Spec", 4)) add_extra(extra->read(file));
  find_normal();
}

void Points::add(std::string name, Scalar type, std::size_t offset, std::uint8_t mask) {
  columns_.push_back({std::move(name), type, {type}, {0, static_cast<std::uint16_t>(offset)}, mask});
}

void Points::add_standard() {
  using enum Scalar;
  const bool extended = header_.extended();
  add("intensity", kUint16, 12);
  add("return_number", kUint8, 14, extended ? 0x0F : 0x07);
  add("number_of_returns", kUint8, 14, extended ? 0xF0 : 0x38);
  add("scan_direction_flag", kUint8, extended ? 15 : 14, 0x40);
  add("edge_of_flight_line", kUint8, extended ? 15 : 14, 0x80);
  add("classification", kUint8, extended ? 16 : 15, extended ? 0 : 0x1F);
  add("classification_flags", kUint8, 15, extended ? 0x0F : 0xE0);
  if (extended) add("scanner_channel", kUint8, 15, 0x30);
  extended ? add("scan_angle", kInt16, 18) : add("scan_angle_rank", kInt8, 16);
  add("user_data", kUint8, 17);
  add("point_source_id", kUint16, extended ? 20 : 18);
  const PointFormat& parts = header_.parts();
  if (parts.time != 0) add("gps_time", kFloat64, parts.time);
  for (std::size_t c = 0; parts.colour != 0 && c < 3; ++c)
    add(std::array{"red", "green", "blue"}[c], kUint16, parts.colour + (2 * c));
  if (parts.infrared != 0) add("nir", kUint16, parts.infrared);
}

void Points::scale_last(std::string_view descriptor, std::size_t component) {
  const auto options = get<std::uint8_t>(descriptor, 3);
  Column& column = columns_.back();
  if ((options & 8) != 0) column.encoding.scale.fill(get<double>(descriptor, 112 + (8 * component)));
  if ((options & 16) != 0) column.encoding.bias.fill(get<double>(descriptor, 136 + (8 * component)));
  if (column.encoding.scaled()) column.type = Scalar::kFloat64;
  if ((options & 1) == 0 || is_integer(column.type)) return;
  // The descriptor holds no_data unscaled, in 64 bits. Only a float can be NaN, so a plain integer keeps it.
  Encoding no_data_encoding = column.encoding;
  no_data_encoding.type = is_integer(column.encoding.type) ? Scalar::kInt64 : Scalar::kFloat64;
  column.no_data =
      decode(no_data_encoding, 0, reinterpret_cast<const std::byte*>(&descriptor[40 + (8 * component)]));
  if (column.encoding.type == Scalar::kFloat32) column.no_data = static_cast<float>(*column.no_data);
}

// Type 0 is so many plain bytes, and 11 to 30 are pairs and triples of types 1 to 10.
void Points::add_extra(std::string_view descriptors) {
  using enum Scalar;
  constexpr std::array kTypes = {kUint8, kInt8,   kUint16, kInt16,   kUint32,
                                 kInt32, kUint64, kInt64,  kFloat32, kFloat64};
  constexpr std::size_t kBytes = 192;
  const char* body = descriptors.data();
  for (std::size_t offset = header_.parts().bytes; descriptors.size() >= kBytes;
       descriptors.remove_prefix(kBytes)) {
    const std::size_t code = get<std::uint8_t>(descriptors, 2);
    if (code > 30) return;
    if (code == 0) offset += get<std::uint8_t>(descriptors, 3);
    const std::size_t count = (code + 9) / 10;
    const std::string name = lower_case(name_in(descriptors.substr(4, 32)));
    for (std::size_t i = 0; i < count; ++i) {
      const Scalar type = kTypes[(code - 1) % 10];
      if (offset + size_of(type) > header_.record_bytes) return;
      const bool normal = count == 3 && (name == "normal" || name == "normals");
      const std::string part = normal ? fmt::format("n{}", "xyz"[i]) : fmt::format("{}_{}", name, i);
      extra_values_.emplace_back(offset, type, descriptors.data() - body, i,
                                 get<std::uint8_t>(descriptors, 3));
      add(count == 1 ? name : part, type, std::exchange(offset, offset + size_of(type)));
      scale_last(descriptors, i);
    }
  }
}

void Points::find_normal() {
  std::vector<std::string> names = {"x", "y", "z"};
  std::vector<Column> found;
  for (const Column& column : columns_) {
    if (!names_geometry(column.name) || !column.name.starts_with('n')) continue;
    names.push_back(column.name);
    found.push_back(column);
  }
  // Unscaled int8 and int16 span their range. Other unscaled integers have no known scale.
  const auto is_supported = [&](const Column& column) {
    return column.encoding.type == found[0].encoding.type &&
           (!is_integer(column.type) || column.type == Scalar::kInt8 || column.type == Scalar::kInt16);
  };
  std::erase_if(columns_, [&](const Column& column) {
    return std::ranges::contains(found, column.place, &Column::place);
  });
  other_normals_ = !found.empty() && (found.size() != 3 || !std::ranges::all_of(found, is_supported));
  if (found.empty() || other_normals_) return;
  AttributeStorage storage{{found[0].encoding.type}};
  const std::vector<std::size_t> order = groups_of(names, kByHeader).back().columns;
  for (std::size_t c = 0; c < 3; ++c) {
    const Column& column = found[order[c] - 3];
    storage.locations[c] = column.place;
    storage.encoding.scale[c] =
        is_integer(column.type) ? get_unit_vector_scale(column.type) : column.encoding.scale[0];
    storage.encoding.bias[c] = column.encoding.bias[0];
  }
  normal_ = Attribute{.role = Role::kNormal, .input = storage, .output = storage};
}

FixedRecords Points::make_records(std::uint64_t offset, std::uint64_t count, const Encoding& output,
                                  Pass& pass) const {
  std::vector<Attribute> attributes = {
      {.input = AttributeStorage::adjacent(header_.positions), .output = {output}}};
  if (const std::uint16_t wave = header_.parts().wave; wave != 0)
    attributes.push_back(Attribute::at(wave + 17, Role::kDirection, Scalar::kFloat32));
  const bool keeps_encoded_normals = pass.setup().version1_fields_only || is_translation(pass.transform());
  if (other_normals_ && pass.writes() && !keeps_encoded_normals)
    throw_error(Cause::kBadData,
                "the normals in its extra bytes cannot be transformed: they must be three floats, int8, "
                "int16 or scaled integers");
  if (normal_ && !(pass.writes() && normal_->input.encoding.scaled() && keeps_encoded_normals))
    attributes.push_back(*normal_);
  const AuxiliaryFields fields = plan_auxiliary_fields(columns_, pass);
  attributes.append_range(fields.make_attributes(columns_));
  return {.name = "point",
          .offset = offset,
          .count = count,
          .layout = make_record_layout(header_.record_bytes, std::move(attributes), fields.maps,
                                       fields.has_viewpoint()),
          .columns = columns_,
          .has_viewpoint = fields.has_viewpoint()};
}

}  // namespace vexform::formats::las
