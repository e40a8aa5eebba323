#pragma once

#include "vexform/client/batch/share.h"

namespace vexform::batch {

/// Has a cluster do those files of `all` that are still planned. The answer has an outcome for every file.
/// Those whose workers all died are still planned in it, unless `last_try`, which also gives each a share of
/// its own.
Answer spread(const Share& all, const Cluster& cluster, bool last_try);

}  // namespace vexform::batch
