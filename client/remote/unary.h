#pragma once

#include "vexform/client/remote/connection.h"
#include "vexform/client/remote/stream.h"

namespace vexform::remote {

/// Transforms a chunk in unary calls, which take one round trip where a stream takes two. They suit one
/// piece, or pieces that are not carried and so have nothing to overlap. For any other chunk this does
/// nothing.
std::optional<Report> transform_in_calls(Replicas& replicas, const Stream::Task& task, const Chunk& chunk);

}  // namespace vexform::remote
