#pragma once

#include <vector>

#include "vexform/core/resident/batch.h"

namespace vexform::formats {

/// Some of a file's vertices, as a bit each.
class Selection {
 public:
  /// Adds `first + index` for each of `indices`, which rise.
  void add(std::uint64_t first, std::span<const std::uint64_t> indices);

  /// Ends the adding. The members below are for afterwards, on any threads at once.
  void seal();

  [[nodiscard]] bool has(std::uint64_t vertex) const {
    return vertex / 64 < words_.size() && (words_[vertex / 64] >> (vertex % 64) & 1) != 0;
  }

  [[nodiscard]] std::uint64_t count() const { return totals_.back(); }

  /// How many come before this vertex.
  [[nodiscard]] std::uint64_t before(std::uint64_t vertex) const;

  /// The vertex that has `number` before it, which is below the count.
  [[nodiscard]] std::uint64_t nth(std::uint64_t number) const;

  /// Those in `range`, counted from its start.
  [[nodiscard]] std::vector<std::uint64_t> within(const Range& range) const;

 private:
  static constexpr std::size_t kWordsPerTotal = 64;

  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> totals_ = {0};  // Before every kWordsPerTotal words, and after the last.
};

}  // namespace vexform::formats
