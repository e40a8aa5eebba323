#pragma once

#include "vexform/kernels/compute_backend.h"

// Draws into the z-buffer of a DrawOperation, on oneTBB's threads.

namespace vexform::cpu {

/// `allocator` supplies the temporary memory.
void draw_points(const DrawOperation& operation, ComputeBackend& allocator, const std::stop_token& stop);

void draw_triangles(const DrawOperation& operation, const std::stop_token& stop);

}  // namespace vexform::cpu
