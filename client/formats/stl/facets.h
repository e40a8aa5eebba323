#pragma once

#include "vexform/client/formats/document.h"
#include "vexform/client/formats/records.h"

namespace vexform::formats::stl {

std::unique_ptr<Document> open_ascii(const InputFile& file);

/// What both kinds of STL have. Each facet has three vertices of its own.
Description describe_facets(std::string_view kind, std::uint64_t facets);

/// The faces of facets from that number on.
void number_facets(std::uint64_t first, std::uint64_t count, Faces& faces);

/// A normal, and then three positions.
std::vector<Attribute> facet_attributes(Scalar type);

}  // namespace vexform::formats::stl
