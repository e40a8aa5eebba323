#pragma once

#include <cstddef>

namespace vexform {

/// Past this much output, the cache cannot keep it, so it is written around the cache.
/// That saves reading each line before it is overwritten: a third of the traffic.
inline constexpr std::size_t kMinNonTemporalBytes = 16 << 20;

/// memcpy for a part of such an output. glibc's would judge by the size of the part.
void non_temporal_copy(std::byte* to, const std::byte* from, std::size_t size);

}  // namespace vexform
