#pragma once

#include "vexform/client/formats/las/header.h"
#include "vexform/client/formats/records.h"

// Compressed points, through LASzip. They lie in chunks that do not depend on one another, and a table at
// their end has the chunks' sizes. In a build without LASzip these all throw, and say how to get it.

namespace vexform::formats::las {

inline constexpr std::string_view kLaszipUser = "laszip encoded";
inline constexpr std::uint16_t kLaszipId = 22204;

/// A reader for one thread. The file and the header must outlive it.
Unpack make_decoder(const InputFile& file, const Header& header);

/// The VLR that describes chunks of so many points.
std::string laszip_vlr(const Header& header, std::uint32_t chunk_points);

std::string encode_chunk(const Header& header, std::span<const std::byte> points);

std::string encode_chunk_table(std::span<const std::uint32_t> sizes);

}  // namespace vexform::formats::las
