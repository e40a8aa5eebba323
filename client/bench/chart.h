#pragma once

#include <span>
#include <string>

#include "vexform/client/bench/trial.h"

namespace vexform::bench {

/// An SVG with a row for each outcome: its rate and its limit's, on a logarithmic axis.
std::string chart_of(std::string_view title, std::span<const Outcome> outcomes);

}  // namespace vexform::bench
