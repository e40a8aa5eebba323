#pragma once

#include "vexform/client/formats/document.h"
#include "vexform/client/formats/las/header.h"
#include "vexform/core/transform.h"

// A file's coordinate system, as WKT or as GeoTIFF keys.

namespace vexform::formats::las {

/// The bit of the header's global encoding which says that the coordinate system is WKT.
inline constexpr std::uint16_t kWktBit = 16;

bool holds_crs(const Vlr& vlr);
bool has_crs(const Header& header);

/// Returns the value of ReadOptions::crs that restores this file's coordinate system.
Crs read_crs_records(const InputFile& file, const Header& header);

/// As for Description::crs.
std::string crs_name(const InputFile& file, const Header& header);

/// Whether x and y are longitude and latitude. `bounds` are of some of the points.
bool is_in_degrees(const InputFile& file, const Header& header, const Bounds& bounds);

/// Whether a transform mixes one axis into another.
bool turns(const Transform& transform);

/// Whether it leaves points with these bounds in their coordinate system: it is within 0.1% of rigid, and
/// moves their centre by under 1000 units.
bool is_correction(const Transform& transform, const Bounds& bounds);

/// How far it takes the centre of these bounds, if it is affine.
double displacement(const Transform& transform, const Bounds& bounds);

std::string wkt_vlr(std::string_view wkt);

}  // namespace vexform::formats::las
