#pragma once

#include "vexform/client/formats/files.h"

namespace vexform::batch {

/// A digest of all that decides an output besides its input. It is the same in every run, however the chain
/// is spelled, and wherever it is computed.
std::string recipe_for(const Chain& chain, const formats::ApplyOptions& options);
std::string recipe_for(const Transform& transform, const formats::ApplyOptions& options);

}  // namespace vexform::batch
