#pragma once

#include "vexform/client/formats/files.h"
#include "vexform/client/formats/polygons.h"

namespace vexform::formats {

/// A file's positions and faces, in memory, for drawing.
struct Model {
  Description description;
  Layout layout = Layout::packed(Role::kXyz, Scalar::kFloat32);  ///< The positions, as the file stores them.
  Buffer positions;

  Faces faces;

  /// The model must outlive the result.
  [[nodiscard]] std::unique_ptr<Resident> lend_to(Engine& engine, const ExecutionContext& context) const {
    return engine.borrow(layout, {description.vertices, positions.data()}, faces.triangles, context);
  }
};

/// With Primitive::kPoints, the faces are not read.
Model read_model(Engine& engine, const std::filesystem::path& input, Primitive primitive,
                 const FileOptions& options = {});

}  // namespace vexform::formats
