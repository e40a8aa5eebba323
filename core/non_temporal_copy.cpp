#include "vexform/core/non_temporal_copy.h"

#include <cstring>
#include <memory>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace vexform {

void non_temporal_copy(std::byte* to, const std::byte* from, std::size_t size) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t kLine = 64;
  void* line = to;
  if (std::size_t left = size; std::align(kLine, kLine, line, left) != nullptr) {
    done = size - left;
    std::memcpy(to, from, done);
    for (; done + kLine <= size; done += kLine) {
      const auto* source = reinterpret_cast<const __m128i*>(from + done);
      for (std::size_t i = 0; i < kLine / sizeof(__m128i); ++i)
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done) + i, _mm_loadu_si128(source + i));
    }
    _mm_sfence();
  }
#endif
  std::memcpy(to + done, from + done, size - done);
}

}  // namespace vexform
