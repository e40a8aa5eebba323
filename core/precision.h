#pragma once

#include <optional>
#include <string>

#include "vexform/core/transform.h"
#include "vexform/core/transform_stats.h"

namespace vexform {

/// Says how storing the tallied positions as `output` loses precision, if it does.
///
/// It does when the output's rounding step is over 256 times the input's, scaled by the chain, and
/// is also over 0.001 units or over 1e-4 of a non-zero diagonal; and when a result that is not whole
/// goes into an unscaled integer.
std::optional<std::string> describe_precision_loss(const Transform& transform, const Encoding& input,
                                                   const Encoding& output, const TransformStats& tally);

/// Whether a sample shows that no set of positions that includes it can lose precision.
bool can_rule_out_precision_loss(const Transform& transform, const Encoding& input, const Encoding& output,
                                 const TransformStats& sample);

}  // namespace vexform
