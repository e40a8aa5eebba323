#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "vexform/core/job.h"

// A scanner stores 0, 0, 0 for a beam that did not return. Such points are not geometry.

namespace vexform::formats {

/// A scan with at least this many points at 0, 0, 0, and some other point, has no-returns.
inline constexpr std::uint64_t kMinNoReturnCount = 16;

/// What a pass does with the points at 0, 0, 0.
enum class ZeroPolicy : std::uint8_t {
  kTransform,
  kDetect,  ///< Transform them, and throw NoReturnsDetected if they turn out to be no-returns.
  kKeep,    ///< Leave them there, and out of every measurement.
};

/// Ends a pass under ZeroPolicy::kDetect. The operation must then start again under kKeep.
struct NoReturnsDetected : std::exception {
  explicit NoReturnsDetected(const Vec3& other_point) : other_point(other_point) {}

  Vec3 other_point;
};

/// The points at 0, 0, 0 that the threads of one pass have seen.
class ZeroCounter {
 public:
  /// `other_point` is a point of the file that is not at 0, 0, 0. Integer positions need it under kKeep.
  ZeroCounter(std::uint64_t detection_threshold, const std::optional<Vec3>& other_point)
      : detection_threshold_(detection_threshold),
        other_point_(other_point),
        has_other_point_(other_point.has_value()) {}

  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  friend class HiddenZeros;

  std::uint64_t detection_threshold_;
  std::atomic<std::uint64_t> count_ = 0;
  std::once_flag other_point_flag_;
  std::optional<Vec3> other_point_;
  std::atomic<bool> has_other_point_;
};

/// Applies a ZeroPolicy to one chunk, whose inputs it may modify.
///
/// Under kKeep, it replaces each zero with NaN, which the engine passes through and does not measure. An
/// integer cannot be NaN, so it becomes a copy of another point, which leaves the bounds unchanged.
class HiddenZeros {
 public:
  HiddenZeros(ZeroPolicy policy, ZeroCounter* counter, const Layout& layout, const Chunk& chunk);

  /// Writes the zeros to the chunk's outputs.
  void restore() const;

  /// Whether the positions are floats in both the input and the output.
  [[nodiscard]] bool can_store_nan() const;

  /// Returns the number of positions that are now NaN.
  [[nodiscard]] std::uint64_t get_nan_count() const;

  /// Returns the chunk's positions in double, with NaN for the zeros.
  [[nodiscard]] std::vector<Vec3> decode_positions() const;

 private:
  struct Zero {
    std::uint64_t record_index;
    std::array<float, 4> values;  // Zeros have signs.
  };

  [[nodiscard]] std::byte* locate_input(std::uint64_t record_index, std::size_t component) const;
  [[nodiscard]] Vec3 decode_position(std::uint64_t record_index) const;
  template <class Bits>
  void find_zeros();
  void detect(ZeroCounter& counter) const;
  void hide(const ZeroCounter& counter);

  const Layout& layout_;
  Chunk chunk_;
  std::vector<Zero> zeros_;
};

}  // namespace vexform::formats
