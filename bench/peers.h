#pragma once

#include <cstddef>

#include "vexform/core/matrix_types.h"

// Other libraries on packed float32 xyz, one thread each, compiled for this very processor.

namespace vexform::bench {

using Peer = void (*)(const Matrix& matrix, const float* from, float* to, std::size_t count);

void with_memcpy(const Matrix& matrix, const float* from, float* to, std::size_t count);
void with_glm(const Matrix& matrix, const float* from, float* to, std::size_t count);
void with_eigen(const Matrix& matrix, const float* from, float* to, std::size_t count);
void with_opencv(const Matrix& matrix, const float* from, float* to, std::size_t count);
void with_opencv_perspective(const Matrix& matrix, const float* from, float* to, std::size_t count);

/// Reads and writes `to`, and does nothing else.
void with_bare_loop(const Matrix& matrix, const float* from, float* to, std::size_t count);

}  // namespace vexform::bench
