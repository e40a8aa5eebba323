#pragma once

#include <cstdint>
#include <cstring>

#include "vexform/kernels/common/cull_params.h"

// A pixel of the z-buffer is one integer: the depth above the index. The least wins, whatever the order
// in which they arrive, so every backend draws the same image.

namespace vexform {

using DepthKey = unsigned long long;  // As CUDA's atomicMin has it.

/// Its index reads as -1.
inline constexpr DepthKey kEmptyKey = ~DepthKey{0};

/// The bits of a float, changed so that they rise with it, negative ones included.
VEXFORM_INLINE DepthKey make_depth_key(float depth, std::uint32_t index) {
  depth += 0.0F;  // -0 ties with 0.
  std::uint32_t bits = 0;
  std::memcpy(&bits, &depth, sizeof(bits));
  bits ^= (0U - (bits >> 31)) | 0x80000000;
  return DepthKey{bits} << 32 | index;
}

/// Splits keys into the two images, either of which may be null.
struct UnpackDepthKeys {
  const DepthKey* keys;
  float* depths;
  std::int32_t* indices;
  float background_depth;

  VEXFORM_INLINE void operator()(std::uint64_t pixel) const {
    const DepthKey key = keys[pixel];
    auto bits = static_cast<std::uint32_t>(key >> 32);
    bits ^= ((bits >> 31) - 1) | 0x80000000;
    float depth = 0;
    std::memcpy(&depth, &bits, sizeof(depth));
    if (depths != nullptr) depths[pixel] = key == kEmptyKey ? background_depth : depth;
    if (indices != nullptr) indices[pixel] = static_cast<std::int32_t>(key);
  }
};

/// Onto a canvas for one camera.
inline UnpackDepthKeys make_key_unpacker(const DepthKey* keys, const ProjectionParams& view,
                                         const Canvas& canvas) {
  return {keys, canvas.depth.empty() ? nullptr : canvas.depth.data(),
          canvas.index.empty() ? nullptr : canvas.index.data(), view.background_depth};
}

}  // namespace vexform
