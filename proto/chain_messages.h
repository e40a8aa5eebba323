#pragma once

#include "vexform/core/resident/batch.h"
#include "vexform/v1/chain.pb.h"

// Chains and transforms, to and from their messages. Errors name the field.

namespace vexform::wire {

void to_wire(const Chain& chain, v1::Chain* out);
void to_wire(const Transform& transform, v1::ComposedChain* out);
void to_wire(const TransformOrChain& motion, v1::Chain* out);

Transform from_wire(const v1::ComposedChain& message);

/// The steps of one that is not composed.
Chain chain_from_wire(const v1::Chain& message);

/// Composed, unless it measures. It reads no files.
TransformOrChain from_wire(const v1::Chain& message);

/// Composes a chain in any of its forms. It reads no files.
Transform compose(const v1::Chain& message, const MeasureCallback& measure = {});

}  // namespace vexform::wire
