#pragma once

#include <string_view>
#include <vector>

#include "vexform/core/engine.h"

// The work that benchmarks time.

namespace vexform::bench {

/// An uneven scale, a rotation and a translation.
const Transform& affine();

/// Float32, at the start of each record.
Layout positions_and_normals(std::size_t stride);

struct NamedLayout {
  std::string_view name;
  Layout layout;
};

/// Each is one array of records, and keeps its shape.
const std::vector<NamedLayout>& named_layouts();

/// Fills every attribute of `count` records with numbers between -1 and 1.
void fill(const Layout& layout, std::byte* records, std::size_t count);

}  // namespace vexform::bench
