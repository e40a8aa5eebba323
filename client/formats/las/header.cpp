#include "vexform/client/formats/las/header.h"

#include <algorithm>

#include "vexform/core/error.h"

namespace vexform::formats::las {
namespace {

constexpr std::size_t kVlrHeaderBytes = 54;
constexpr std::size_t kEvlrHeaderBytes = 60;
constexpr std::uint32_t kMaxVlrs = 100'000;

// `count` records from the start of `room` on.
std::vector<Vlr> read_vlrs(const InputFile& file, const Range& room, std::uint32_t count, bool extended) {
  if (count > kMaxVlrs)
    throw_error(Cause::kBadData, "it declares {} variable-length records; the most is {}", count, kMaxVlrs);
  std::vector<Vlr> vlrs;
  std::string head(extended ? kEvlrHeaderBytes : kVlrHeaderBytes, '\0');
  for (std::uint64_t offset = room.first; vlrs.size() < count; offset = vlrs.back().whole.end()) {
    const bool fits = head.size() <= room.end() - offset;
    if (fits) file.read(offset, std::as_writable_bytes(std::span(head)));
    const std::uint64_t size = extended ? get<std::uint64_t>(head, 20) : get<std::uint16_t>(head, 20);
    if (!fits || size > room.end() - offset - head.size()) {
      throw_error(Cause::kBadData,
                  "it is truncated or damaged: {} {} of {} starts at byte {}, and runs past {}",
                  extended ? "EVLR" : "VLR", vlrs.size() + 1, count, offset,
                  extended ? "the end" : "the start of the points");
    }
    vlrs.push_back({name_in(head.substr(2, 16)),
                    get<std::uint16_t>(head, 18),
                    {offset, head.size() + size},
                    {offset + head.size(), size}});
  }
  return vlrs;
}

void need_bytes(const InputFile& file, std::uint64_t size, std::string_view part) {
  if (file.size() < size)
    throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, {}", file.size(), part);
}

}  // namespace

std::string Vlr::read(const InputFile& file) const {
  std::string bytes(std::min<std::uint64_t>(body.count, 1 << 20), '\0');
  file.read(body.first, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string make_vlr(std::string_view user, std::uint16_t id, std::string_view description,
                     std::string_view body) {
  std::string bytes(kVlrHeaderBytes, '\0');
  std::ranges::copy(user, &bytes[2]);
  std::ranges::copy(description, &bytes[22]);
  put<std::uint16_t>(bytes, 18, id);
  put<std::uint16_t>(bytes, 20, body.size());
  return bytes.append(body);
}

Header::Header(const InputFile& file) : bytes(file.head(at::kWaveforms)) {
  if (!std::string_view("LASF").starts_with(bytes.substr(0, 4)))
    throw_error(Cause::kBadData, "it is not a LAS file: it does not start with LASF");
  need_bytes(file, at::kWaveforms, "inside the header");
  minor_version = get<std::uint8_t>(bytes, at::kVersion + 1);
  if (const int major = get<std::uint8_t>(bytes, at::kVersion); major != 1 || minor_version > 5)
    throw_error(Cause::kBadData, "it is LAS {}.{}; expected 1.0 to 1.5", major, minor_version);
  const std::size_t size = get<std::uint16_t>(bytes, at::kHeaderSize);
  if (size < (minor_version >= 4 ? 375 : at::kWaveforms))
    throw_error(Cause::kBadData, "its header of {} bytes is too short for LAS 1.{}", size, minor_version);
  need_bytes(file, size, "inside the header");
  bytes = file.head(size);
  read_points_format();
  find_parts(file);
}

void Header::read_points_format() {
  format = get<std::uint8_t>(bytes, at::kFormat) & 0x3F;
  compressed = format != get<std::uint8_t>(bytes, at::kFormat);
  if (format >= std::ssize(kPointFormats))
    throw_error(Cause::kBadData, "it has point format {}; expected 0 to 10", format);
  record_bytes = get<std::uint16_t>(bytes, at::kRecordBytes);
  if (record_bytes < parts().bytes)
    throw_error(Cause::kBadData, "its points have {} bytes, and format {} needs {}", record_bytes, format,
                parts().bytes);
  const auto legacy = get<std::uint32_t>(bytes, at::kLegacyCount);
  points = minor_version >= 4 ? get<std::uint64_t>(bytes, at::kCount) : 0;
  if (legacy != 0 && points != 0 && points != legacy && points <= UINT32_MAX)
    throw_error(Cause::kBadData, "its header declares both {} and {} points", legacy, points);
  if (points == 0) points = legacy;
  positions = {Scalar::kInt32, false, get<Vec3>(bytes, at::kScales), get<Vec3>(bytes, at::kOffsets)};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double scale = positions.scale[axis];
    if (!(scale > 1e-100 && scale < 1e100 && std::abs(positions.bias[axis]) < 1e100))
      throw_error(Cause::kBadData, "its {} has a scale of {} and an offset of {}", "xyz"[axis], scale,
                  positions.bias[axis]);
  }
}

void Header::find_parts(const InputFile& file) {
  const std::uint64_t start = get<std::uint32_t>(bytes, at::kPointsOffset);
  if (start < bytes.size())
    throw_error(Cause::kBadData, "its points start at byte {}, inside the header", start);
  need_bytes(file, start, "before the points");
  vlrs =
      read_vlrs(file, {bytes.size(), start - bytes.size()}, get<std::uint32_t>(bytes, at::kVlrCount), false);
  std::uint64_t end = file.size();
  const auto follows_points = [&](std::uint64_t offset, std::string_view what) {
    if (offset < start)
      throw_error(Cause::kBadData, "its {} start at byte {}, before the points", what, offset);
    need_bytes(file, offset, fmt::format("before its {}", what));
    end = std::min(end, offset);
  };
  if (const std::uint32_t count = minor_version >= 4 ? get<std::uint32_t>(bytes, at::kEvlrCount) : 0;
      count > 0) {
    const auto first = get<std::uint64_t>(bytes, at::kFirstEvlr);
    follows_points(first, "EVLRs");
    evlrs = read_vlrs(file, {first, file.size() - first}, count, true);
  }
  const bool internal =
      (get<std::uint16_t>(bytes, at::kGlobalEncoding) & 2) != 0 || find("LASF_Spec", 65535) != nullptr;
  if (minor_version >= 3 && bytes.size() >= at::kFirstEvlr && internal)
    waveforms = get<std::uint64_t>(bytes, at::kWaveforms);
  if (waveforms != 0) follows_points(waveforms, "waveforms");
  room = {start, end - start};
}

const Vlr* Header::find(std::string_view user, std::uint16_t id) const {
  for (const std::vector<Vlr>* list : {&vlrs, &evlrs}) {
    const auto found =
        std::ranges::find_if(*list, [&](const Vlr& vlr) { return vlr.user == user && vlr.id == id; });
    if (found != list->end()) return &*found;
  }
  return nullptr;
}

}  // namespace vexform::formats::las
