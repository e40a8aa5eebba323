#pragma once

#include "vexform/core/engine.h"

namespace vexform::testing {

// Points that `kMove` takes to whole numbers, so the results are known without an engine.
inline const Transform kMove = Chain().translate({1, 2, 3}).compose();

inline Buffer counted(Buffer buffer, std::uint64_t points) {
  for (std::size_t i = 0; i < 3 * points; ++i)
    reinterpret_cast<float*>(buffer.data())[i] = static_cast<float>(i % 9973);
  return buffer;
}

template <class T = float>
bool is_moved(const Buffer& buffer, std::uint64_t points) {
  const auto* values = reinterpret_cast<const T*>(buffer.data());
  std::size_t i = 0;
  while (i < 3 * points && values[i] == static_cast<T>((i % 9973) + (i % 3) + 1)) ++i;
  return i == 3 * points;
}

}  // namespace vexform::testing
