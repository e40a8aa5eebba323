#pragma once

#include "vexform/client/formats/source.h"
#include "vexform/client/formats/target.h"

namespace vexform::formats {

struct Converted {
  Report report;
  std::vector<std::string> notes;
};

/// Writes the transformed geometry of any source in the format of `target`, with positions of that type.
/// `writing` is the setup that a pass would need to write the source in its own format.
Converted convert(const Source& source, const Pass::Setup& writing, Target& target, Scalar positions);

}  // namespace vexform::formats
