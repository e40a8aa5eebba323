#pragma once

#include <cstddef>

namespace vexform::cpu {

/// Records go through in tiles, one attribute after another. A tile's input, output and columns
/// together stay in a 32 KiB L1 cache.
inline constexpr std::size_t kTileRecords = 256;
inline constexpr std::size_t kTileBytes = 12 << 10;

/// Input is fetched this many tiles before it is needed.
inline constexpr std::size_t kTilesAhead = 2;

/// Stores that straddle a vector's boundary cost a tenth of the speed, and malloc aligns only to 16.
/// From this many records on, it pays to take the first few singly, so that the rest are aligned.
inline constexpr std::size_t kMinRecordsToAlign = 4096;

/// A task moves this many bytes at least: some 10 microseconds, several times the cost of a steal.
inline constexpr std::size_t kTaskBytes = 192 << 10;

/// A job's caller brings threads of its own, so its chunks are split only when they are this large.
inline constexpr std::size_t kJobTaskBytes = 4 << 20;

/// So many chains take a tile in turn. Their sums and the tile fit in the L1 cache.
inline constexpr std::size_t kMaxFusedMeasurements = 16;

/// The z-buffer's keys for a band, and a block of points with their sorted entries, fit in a 512 KiB L2
/// cache.
inline constexpr std::size_t kBandPixels = 32'768;
inline constexpr std::size_t kBlockPoints = 16'384;

/// The z-buffer goes through memory once for each round, whose entries take 8 bytes a point.
inline constexpr std::size_t kRoundPoints = 4 << 20;

inline constexpr std::size_t kTaskTriangles = 2048;

/// A triangle whose box has this many pixels is worth setting up on every thread, to draw it with no atomics.
inline constexpr int kMinLargeTrianglePixels = 2048;

}  // namespace vexform::cpu
