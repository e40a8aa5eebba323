#pragma once

#include "vexform/client/batch/listing.h"

namespace vexform::batch {

/// Gives each entry its pose from a KITTI or a TUM file, and returns how they were paired, for the user.
/// If `all` the folder's files have a pose each, choosing some of them does not change which.
std::string assign_poses(const OwnChains& source, std::vector<Entry> all, std::vector<Entry>& entries);

}  // namespace vexform::batch
