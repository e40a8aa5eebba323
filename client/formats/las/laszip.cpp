#include "vexform/client/formats/las/laszip.h"

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::las {
namespace {

constexpr std::size_t kLegacyBytes = 20;  // LASzip's point starts as a record of formats 0 to 5 does.

// Calls `move(bytes of the point, offset in the record, size)` for what follows the first part.
template <class Move>
void for_each_part(const Header& header, laszip_point& point, const Move& move) {
  const PointFormat& parts = header.parts();
  if (parts.time != 0) move(&point.gps_time, parts.time, sizeof(double));
  if (parts.colour != 0) move(&point.rgb[0], parts.colour, 6);
  if (parts.infrared != 0) move(&point.rgb[3], parts.infrared, 2);
  if (parts.wave != 0) move(&point.wave_packet[0], parts.wave, sizeof(point.wave_packet));
  if (point.num_extra_bytes > 0) move(point.extra_bytes, parts.bytes, point.num_extra_bytes);
}

}  // namespace

Laszip::Laszip() {
  if (laszip_create(&handle_) != 0) throw std::bad_alloc();
  laszip_get_point_pointer(handle_, &point_);
}

// It frees nothing while it is open, and either call only fails if it is not.
Laszip::~Laszip() {
  laszip_close_reader(handle_);
  laszip_close_writer(handle_);
  laszip_destroy(handle_);
}

void Laszip::refuse() const {
  laszip_CHAR* message = nullptr;
  laszip_get_error(handle_, &message);
  const std::string_view cause = message;
  throw_error(Cause::kBadData, "its compressed points are truncated or damaged (LASzip: {})",
              replace_control_characters(cause.substr(0, cause.find(" (LASzip"))));
}

void Laszip::get_point(const Header& header, std::byte* record) const {
  laszip_point& p = *point_;
  std::memcpy(record, &p, kLegacyBytes);
  if (header.extended()) {
    store<std::uint8_t>(record + 14, p.extended_return_number | p.extended_number_of_returns << 4);
    store<std::uint8_t>(record + 15, p.extended_classification_flags | p.extended_scanner_channel << 4 |
                                         p.scan_direction_flag << 6 | p.edge_of_flight_line << 7);
    store(record + 16, p.extended_classification);
    store(record + 18, p.extended_scan_angle);
    store(record + 20, p.point_source_ID);
  }
  for_each_part(header, p, [&](const void* part, std::size_t offset, std::size_t size) {
    std::memcpy(record + offset, part, size);
  });
}

void Laszip::set_point(const Header& header, const std::byte* record) const {
  laszip_point& p = *point_;
  std::memcpy(&p, record, kLegacyBytes);
  if (header.extended()) {
    const auto returns = load<std::uint8_t>(record + 14);
    const auto flags = load<std::uint8_t>(record + 15);
    const auto classification = load<std::uint8_t>(record + 16);
    p.extended_point_type = 1;
    p.extended_return_number = returns & 15;
    p.extended_number_of_returns = returns >> 4;
    p.extended_classification_flags = flags & 15;
    p.extended_scanner_channel = flags >> 4 & 3;
    p.scan_direction_flag = flags >> 6 & 1;
    p.edge_of_flight_line = flags >> 7;
    p.extended_classification = classification;
    p.extended_scan_angle = load<std::int16_t>(record + 18);
    p.point_source_ID = load<std::uint16_t>(record + 20);
    // It wants the older fields to agree.
    p.classification = classification < 32 ? classification : 0;
    p.synthetic_flag = flags & 1;
    p.keypoint_flag = flags >> 1 & 1;
    p.withheld_flag = flags >> 2 & 1;
  }
  for_each_part(header, p, [&](void* part, std::size_t offset, std::size_t size) {
    std::memcpy(part, record + offset, size);
  });
}

}  // namespace vexform::formats::las
