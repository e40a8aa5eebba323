#pragma once

#include "vexform/client/batch/listing.h"

namespace vexform::batch {

/// The files to do, each with its own chain, and what is to come of them. Both folders are canonical.
struct Plan {
  Plan(const std::filesystem::path& from, const std::filesystem::path& to, const Chain& chain,
       const Options& options);

  std::vector<Entry> entries;
  Summary summary;  ///< With an outcome for each entry, which has failed if that is known already.
};

}  // namespace vexform::batch
