#pragma once

#include "vexform/client/formats/pass.h"

namespace vexform::formats::las {

/// Of some points, before and after a transform.
struct Extents {
  Bounds input;
  Bounds output;
};

/// The scales and offsets for the results of the pass.
///
/// The resolution stays what it was, in the output's units. An offset stays unless the integers would
/// overflow, or a part of a step added to it lets every result be exact. Throws if no offset is enough and
/// a coarser step would lose precision.
Encoding choose_grid(const Encoding& input, const Extents& extents, Pass& pass);

}  // namespace vexform::formats::las
