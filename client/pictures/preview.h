#pragma once

#include "vexform/client/formats/files.h"

namespace vexform::pictures {

struct PreviewOptions : formats::FileOptions {
  formats::Existing existing = formats::Existing::kRefuse;
  Primitive primitive = Primitive::kAuto;
  Axis up = Axis::kZ;
};

/// One view of the geometry.
struct Panel {
  Bounds bounds;
  std::uint64_t no_image = 0;  ///< Vertices that the chain gave no image, and that are not drawn.
  double backs = 0;            ///< The share of the drawn pixels that show the back of a face.
};

struct Previewed {
  formats::Description input;
  Backend backend = Backend::kAuto;
  std::vector<Panel> panels;  ///< Before, and after unless the chain is empty.
};

/// Writes a PNG of `input`, shaded, beside what `chain` makes of it. Both are seen from the same
/// direction, each framed to fill its panel.
Previewed preview_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                       const std::filesystem::path& output, const PreviewOptions& options = {});

}  // namespace vexform::pictures
