#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "vexform/core/chain/chain.h"
#include "vexform/core/job.h"

namespace vexform {

/// Parts in one batch, and cameras in one call.
inline constexpr std::size_t kMaxParts = 100'000;

/// Neighbouring vertices, or triangles.
struct Range {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  [[nodiscard]] constexpr std::uint64_t end() const { return first + count; }
  bool operator==(const Range&) const = default;
};

/// A transform, or a chain whose measuring steps are resolved where the vertices are.
using TransformOrChain = std::variant<Transform, Chain>;

/// A motion for some vertices of a resident buffer, or with no range for all of them.
/// Measuring steps measure those vertices alone.
struct Part {
  TransformOrChain motion;
  std::optional<Range> range;

  Part(const Transform& transform, std::optional<Range> range = {}) : motion(transform), range(range) {}
  Part(TransformOrChain motion, std::optional<Range> range) : motion(std::move(motion)), range(range) {}
  Part(Chain chain, std::optional<Range> range = {}) : motion(std::move(chain)), range(range) {}
};

/// To be transformed, a batch is of one of two kinds:
///
/// - Instances: no part has a range. The result is a copy of the buffer for each part, in order, with
///   the copies' triangles renumbered. One part is a plain transform.
/// - Ranges: every part has one, and they do not overlap. Each vertex keeps its place, and those in no
///   range stay as they are.
///
/// In both, a triangle whose corners were all mirrored has its last two swapped.
using Batch = std::vector<Part>;

struct BatchOptions {
  /// As in Options.
  bool divide = false;
  bool allow_precision_loss = false;

  /// Store the resulting positions in this float type, not in the one that the buffer's layout names.
  std::optional<Scalar> position_type;

  Arithmetic arithmetic = Arithmetic::kFloat64;
};

/// Throws Cause::kBadArgument unless `range` lies within `total` items, which are called `items`.
void check_range(const Range& range, std::uint64_t total, std::string_view items);

/// Throws Cause::kBadArgument unless there are 1 to kMaxParts `things`.
void check_batch_size(std::size_t count, std::string_view things);

}  // namespace vexform
