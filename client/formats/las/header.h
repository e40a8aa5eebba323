#pragma once

#include <optional>
#include <vector>

#include "vexform/client/formats/input_file.h"
#include "vexform/core/resident/batch.h"

namespace vexform::formats::las {

/// The bytes at which the public header has its fields.
namespace at {
inline constexpr std::size_t kGlobalEncoding = 6;
inline constexpr std::size_t kVersion = 24;
inline constexpr std::size_t kHeaderSize = 94;
inline constexpr std::size_t kPointsOffset = 96;
inline constexpr std::size_t kVlrCount = 100;
inline constexpr std::size_t kFormat = 104;
inline constexpr std::size_t kRecordBytes = 105;
inline constexpr std::size_t kLegacyCount = 107;  ///< Five counts by return follow.
inline constexpr std::size_t kScales = 131;
inline constexpr std::size_t kOffsets = 155;
inline constexpr std::size_t kBounds = 179;     ///< The greatest x, the least x, and so on.
inline constexpr std::size_t kWaveforms = 227;  ///< From 1.3 on.
inline constexpr std::size_t kFirstEvlr = 235;  ///< From 1.4 on, as are the rest.
inline constexpr std::size_t kEvlrCount = 243;
inline constexpr std::size_t kCount = 247;  ///< Fifteen counts by return follow.
}  // namespace at

/// Where a point of one format has its optional parts, or 0.
struct PointFormat {
  std::uint16_t bytes;
  std::uint16_t time = 0;
  std::uint16_t colour = 0;
  std::uint16_t infrared = 0;
  std::uint16_t wave = 0;
};

inline constexpr int kFirstExtendedFormat = 6;

inline constexpr auto kPointFormats = std::to_array<PointFormat>({{20},
                                                                  {28, 20},
                                                                  {26, 0, 20},
                                                                  {34, 20, 28},
                                                                  {57, 20, 0, 0, 28},
                                                                  {63, 20, 28, 0, 34},
                                                                  {30, 22},
                                                                  {36, 22, 30},
                                                                  {38, 22, 30, 36},
                                                                  {59, 22, 0, 0, 30},
                                                                  {67, 22, 30, 36, 38}});

/// A variable-length record, or an extended one.
struct Vlr {
  std::string user;
  std::uint16_t id = 0;
  Range whole;  ///< In the file, as is the next.
  Range body;

  /// Up to its first MiB.
  [[nodiscard]] std::string read(const InputFile& file) const;
};

/// The bytes of a new one. The body is under 64 KiB.
std::string make_vlr(std::string_view user, std::uint16_t id, std::string_view description,
                     std::string_view body);

template <class T>
T get(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

template <class T>
void put(std::string& bytes, std::size_t offset, std::type_identity_t<T> value) {
  std::memcpy(&bytes[offset], &value, sizeof(T));
}

/// Text in a field of fixed size.
inline std::string name_in(std::string_view field) { return std::string(field.substr(0, field.find('\0'))); }

struct Header {
  /// Safe on any bytes. Throws Cause::kBadData.
  explicit Header(const InputFile& file);

  [[nodiscard]] const PointFormat& parts() const { return kPointFormats[format]; }
  [[nodiscard]] bool extended() const { return format >= kFirstExtendedFormat; }

  /// The first of either kind, or null.
  [[nodiscard]] const Vlr* find(std::string_view user, std::uint16_t id) const;

  std::string bytes;  ///< The public header.
  int minor_version = 0;
  int format = 0;
  bool compressed = false;
  std::uint16_t record_bytes = 0;
  std::uint64_t points = 0;
  Encoding positions;
  Range room;  ///< For the points: up to the waveforms, the extended records or the end of the file.
  std::uint64_t waveforms = 0;  ///< Where they start, if they are in this file.
  std::vector<Vlr> vlrs;
  std::vector<Vlr> evlrs;

 private:
  void read_points_format();
  void find_parts(const InputFile& file);
};

}  // namespace vexform::formats::las
