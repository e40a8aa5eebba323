#pragma once

#include "vexform/core/layout.h"
#include "vexform/v1/layout.pb.h"

namespace vexform::wire {

/// `layout` is as Layout::records makes it: see RecordPacker. Every output is named.
void to_wire(const Layout& layout, v1::Layout* out);

/// Throws Cause::kBadArgument, naming the field.
Layout from_wire(const v1::Layout& message);

/// Whether the client named the positions' output, and so accepts its rounding.
bool names_position_output(const v1::Layout& message);

}  // namespace vexform::wire
