#pragma once

#include "vexform/client/formats/decomposition.h"

namespace vexform::formats {

/// The rows of the square matrix that takes the 2·band + 1 coefficients of a band of real spherical
/// harmonics, from 1 to 3, to those that show the same at `turn · d` as they did at d. `turn` may mirror.
///
/// The order and signs are those of Gaussian splatting: m rises from -band, with the Condon-Shortley phase.
std::vector<double> harmonics_map(int band, const Linear& turn);

}  // namespace vexform::formats
