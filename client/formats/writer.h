#pragma once

#include "vexform/client/formats/source.h"

namespace vexform::formats {

struct Writing {
  const Source& source;
  const Transform& transform;
  const OutputFile& output;
  SideFiles& side_files;
  const ApplyOptions& options;
  const Selection* kept;  ///< Null for all vertices.
  bool converts;
};

/// Writes the output, more than once if its positions turn out to need a wider type.
Applied write_output(const Writing& writing);

}  // namespace vexform::formats
