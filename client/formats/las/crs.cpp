#include "vexform/client/formats/las/crs.h"

#include <algorithm>

#include "vexform/client/formats/decomposition.h"
#include "vexform/client/formats/document.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {

Crs Crs::named(const std::string& word) {
  constexpr auto kWords = std::to_array<std::string_view>({"auto", "keep", "drop"});
  if (const auto* found = std::ranges::find(kWords, lower_case(word)); found != kWords.end())
    return {static_cast<Choice>(found - kWords.begin())};
  if (!stamp_of(word))
    throw_error(
        Cause::kBadArgument,
        "--crs: {} is not keep or drop, and there is no such file. For an EPSG code, make a file of WKT: "
        "projinfo -q -o WKT1_GDAL EPSG:32633",
        quote(word));
  const std::string text = InputFile(word).head(UINT16_MAX);
  const std::string_view wkt = trim_whitespace(without_byte_order_mark(text));
  if (text.size() == UINT16_MAX || wkt.find('[') > 20 || !wkt.ends_with(']') || wkt.starts_with('{') ||
      wkt.contains('\0'))
    throw_error(Cause::kBadArgument, "--crs: {} is not WKT of under 64 KiB, such as PROJCS[...]",
                replace_control_characters(word));
  return {kReplace, std::string(wkt)};
}

namespace las {
namespace {

constexpr std::string_view kProjection = "LASF_Projection";
constexpr std::uint16_t kWkt = 2112;
constexpr std::uint16_t kGeoTiffKeys = 34735;

// After a head of four numbers, each key has four: its own, where its value is, how many, and the value.
bool keys_say_degrees(std::string_view keys) {
  constexpr std::uint16_t kModelType = 1024;
  constexpr std::uint16_t kGeographicType = 2048;
  constexpr std::uint16_t kProjectedType = 3072;
  bool geographic = false;
  for (std::size_t at = 8; at + 8 <= keys.size(); at += 8) {
    const auto key = get<std::uint16_t>(keys, at);
    if (key == kModelType) return get<std::uint16_t>(keys, at + 6) == 2;
    if (key == kGeographicType || key == kProjectedType) geographic = key == kGeographicType;
  }
  return geographic;
}

bool wkt_says_degrees(const std::string& wkt) {
  const auto has = [text = lower_case(wkt)](std::string_view word) { return text.contains(word); };
  return !has("projcs") && !has("projcrs") && (has("geogcs") || has("geogcrs") || has("cs[ellipsoidal"));
}

}  // namespace

bool holds_crs(const Vlr& vlr) {
  constexpr std::uint16_t kProjJson = 4225;
  return vlr.user == kProjection || (vlr.user == "liblas" && vlr.id == kWkt) ||
         (vlr.user == "PDAL" && vlr.id == kProjJson);
}

Crs read_crs_records(const InputFile& file, const Header& header) {
  Crs crs{.choice = Crs::kRestore,
          .has_wkt_flag = (get<std::uint16_t>(header.bytes, at::kGlobalEncoding) & kWktBit) != 0};
  for (const auto* vlrs : {&header.vlrs, &header.evlrs}) {
    for (const Vlr& vlr : *vlrs) {
      if (holds_crs(vlr) && vlr.body.count <= UINT16_MAX)
        crs.records.push_back(make_vlr(vlr.user, vlr.id, "", vlr.read(file)));
    }
  }
  return crs;
}

bool has_crs(const Header& header) {
  return std::ranges::any_of(header.vlrs, holds_crs) || std::ranges::any_of(header.evlrs, holds_crs);
}

// WKT starts with the name, in quotes.
std::string crs_name(const InputFile& file, const Header& header) {
  const Vlr* wkt = header.find(kProjection, kWkt);
  const std::string text = wkt != nullptr && wkt->body.count <= UINT16_MAX ? wkt->read(file) : "";
  if (const auto parts = split(text, "\""); parts.size() > 2) return std::string(parts[1]);
  if (header.find(kProjection, kGeoTiffKeys) != nullptr) return "GeoTIFF keys";
  return has_crs(header) ? "unnamed" : "none";
}

bool is_in_degrees(const InputFile& file, const Header& header, const Bounds& bounds) {
  if (std::max(-bounds.min[0], bounds.max[0]) > 360 || std::max(-bounds.min[1], bounds.max[1]) > 360)
    return false;
  if (const Vlr* wkt = header.find(kProjection, kWkt); wkt != nullptr && wkt->body.count > 8)
    return wkt_says_degrees(wkt->read(file));
  if (const Vlr* keys = header.find(kProjection, kGeoTiffKeys)) return keys_say_degrees(keys->read(file));
  // Nothing else needs so much finer a step across than up.
  const Vec3& scale = header.positions.scale;
  return std::max(scale[0], scale[1]) <= 1.01e-6 && scale[2] >= 1e-3 * 0.99;
}

bool turns(const Transform& transform) {
  const Matrix& m = transform.matrix();
  const bool half_turn = std::ranges::count(std::array{m[0][0] < 0, m[1][1] < 0, m[2][2] < 0}, true) >= 2;
  return transform.projective() || half_turn || m[0][1] != 0 || m[0][2] != 0 || m[1][0] != 0 ||
         m[1][2] != 0 || m[2][0] != 0 || m[2][1] != 0;
}

double displacement(const Transform& transform, const Bounds& bounds) {
  Vec3 shift{};
  for (std::size_t r = 0; r < 3; ++r) {
    const Vec4& row = transform.matrix()[r];
    shift[r] = row[3];
    for (std::size_t c = 0; c < 3 && !bounds.empty(); ++c)
      shift[r] += (row[c] - kIdentity[r][c]) * (bounds.min[c] + bounds.max[c]) / 2;
  }
  return std::hypot(shift[0], shift[1], shift[2]);
}

bool is_correction(const Transform& transform, const Bounds& bounds) {
  if (transform.projective()) return false;
  const Vec3 scales = decompose(linear_part(transform)).scales;
  return std::ranges::all_of(scales, [](double scale) { return std::abs(scale - 1) <= 1e-3; }) &&
         displacement(transform, bounds) < 1000;
}

std::string wkt_vlr(std::string_view wkt) {
  return make_vlr(kProjection, kWkt, "OGC coordinate system WKT", std::string(wkt) + '\0');
}

}  // namespace las
}  // namespace vexform::formats
