#pragma once

#include "vexform/client/batch/listing.h"

namespace vexform::batch {

/// Each file that a CSV or JSON Lines manifest names, below `folder`, with its chain. Throws for any line
/// that is wrong, and names it.
std::map<std::string, Chain> read_manifest(const std::filesystem::path& path,
                                           const std::filesystem::path& folder);

}  // namespace vexform::batch
