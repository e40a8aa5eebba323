#pragma once

#include "vexform/client/remote/connection.h"

namespace vexform::remote {

/// A job that is a TransformStream, and if that breaks, another from the first record that did not come back.
/// `replicas` and `remote` must outlive it.
std::unique_ptr<Job> open_stream(Replicas& replicas, const RemoteOptions& remote, const Transform& transform,
                                 const Layout& layout, const Options& options,
                                 const ExecutionContext& context);

}  // namespace vexform::remote
