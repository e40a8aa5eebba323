#pragma once

#include <functional>
#include <span>
#include <vector>

#include "vexform/core/resident/batch.h"

namespace vexform::formats {

/// Records that are stored member by member: every x, then every y, and so on.
struct Transposed {
  std::vector<std::size_t> sizes;  ///< Of the members, in bytes.
  std::uint64_t count = 0;         ///< Of the records.

  /// Puts some records together from what `read` gives, by its offset from the first member's start.
  void gather(const Range& some, std::byte* records,
              const std::function<void(std::uint64_t, std::span<std::byte>)>& read) const;

  /// The reverse.
  void scatter(const Range& some, const std::byte* records,
               const std::function<void(std::uint64_t, std::span<const std::byte>)>& write) const;
};

}  // namespace vexform::formats
