// Prefetching and non-temporal output. Included once for each target, by simd.cpp.

constexpr std::size_t kLine = 64;

/// Whole cache lines that are ready in the L1 cache, and have yet to be sent to memory.
struct PendingCacheLines {
  const std::byte* source;
  std::byte* destination;
  std::byte* end;

  HWY_INLINE void store_next_line() {
    if (destination == end) return;
    const hn::ScalableTag<float> d;
    for (std::size_t i = 0; i < kLine; i += sizeof(Lanes<float>)) {
      hn::Stream(hn::Load(d, reinterpret_cast<const float*>(source + i)), d,
                 reinterpret_cast<float*>(destination + i));
    }
    source += kLine;
    destination += kLine;
  }

  HWY_INLINE void store_all_lines() {
    PendingCacheLines remaining = *this;
    while (remaining.destination != remaining.end) remaining.store_next_line();
    *this = remaining;
  }
};

/// Collects an array's output in the L1 cache, and sends it on in whole lines, since a part of a line
/// would cost a read of the rest. It has two stagings, so that one tile can be sent a line at a time
/// while the next is computed.
class LineWriter {
 public:
  /// The size of one staging, for tiles of `bytes`.
  static constexpr std::size_t get_staging_bytes(std::size_t bytes) { return ((bytes / kLine) + 3) * kLine; }

  /// `staging_buffers` is aligned to a line. Like `commit`, returns where the next bytes go.
  std::byte* start(std::byte* target, std::byte* staging_buffers, std::size_t tile_bytes) {
    staging_ = staging_buffers;
    spare_staging_ = staging_buffers + get_staging_bytes(tile_bytes);
    pending_lines_ = {nullptr, target, target};
    filled_ = skipped_ = reinterpret_cast<std::uintptr_t>(target) % kLine;
    return staging_ + filled_;
  }

  PendingCacheLines& pending_lines() { return pending_lines_; }

  HWY_INLINE std::byte* commit(std::size_t bytes) {
    pending_lines_.store_all_lines();
    filled_ += bytes;
    const std::size_t complete_bytes = filled_ / kLine * kLine;
    if (complete_bytes == 0) return staging_ + filled_;
    pending_lines_.source = staging_;
    pending_lines_.end += complete_bytes - skipped_;
    if (skipped_ > 0) {
      std::memcpy(pending_lines_.destination, staging_ + skipped_, kLine - skipped_);
      pending_lines_.source += kLine;
      pending_lines_.destination += kLine - std::exchange(skipped_, 0);
    }
    std::memcpy(spare_staging_, staging_ + complete_bytes, kLine);
    std::swap(staging_, spare_staging_);
    filled_ -= complete_bytes;
    return staging_ + filled_;
  }

  void finish() {
    pending_lines_.store_all_lines();
    std::memcpy(pending_lines_.end, staging_ + skipped_, filled_ - skipped_);
    hwy::FlushStream();
  }

 private:
  std::byte* staging_;
  std::byte* spare_staging_;
  PendingCacheLines pending_lines_;
  std::size_t skipped_;  // Bytes of the first line that lie before the target.
  std::size_t filled_;
};

/// Asks for the line `distance` bytes after `base`. A prefetch may point anywhere.
HWY_INLINE void prefetch(const std::byte* base, std::size_t distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  hwy::Prefetch(reinterpret_cast<const std::byte*>(reinterpret_cast<std::uintptr_t>(base) + distance));
}

/// In bytes. It is the same for a short tile, or what follows one would not all be fetched.
HWY_INLINE std::size_t get_prefetch_distance(std::size_t stride) {
  return kTilesAhead * std::min(kTileRecords * stride, kTileBytes);
}

/// Has the addresses of a coming tile's pages translated early, which is worth a twelfth of the speed.
HWY_INLINE void prefetch_pages(const std::byte* tile, std::size_t count, std::size_t stride) {
  constexpr std::size_t kPage = 4096;
  for (std::size_t offset = 0; offset < count * stride; offset += kPage)
    prefetch(tile, get_prefetch_distance(stride) + (2 * kPage) + offset);
}

/// Keeps memory busy while a rule computes: for each vector of records, it fetches their counterparts in
/// a coming tile, and sends some of the last tile's output. Done in bursts, neither would overlap.
struct MemoryInterleaver {
  StridedPointer input;
  PendingCacheLines pending_lines;
  std::size_t distance = get_prefetch_distance(input.stride);

  template <class T, std::size_t kRecordsPerLine = 2>
  HWY_INLINE void step(std::size_t i) {
    for (std::size_t record = 0; record < kLaneCount<T>; record += kRecordsPerLine) {
      prefetch(input.base, ((i + record) * input.stride) + distance);
      if (record % 4 == 0) pending_lines.store_next_line();
    }
  }
};
