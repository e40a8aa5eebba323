#pragma once

#include <vector>

#include "vexform/core/chunk.h"

namespace vexform {

/// Copies `size` bytes of each of `count` records.
void copy_strided(const std::byte* from, std::size_t from_stride, std::byte* to, std::size_t to_stride,
                  std::size_t size, std::size_t count);

/// Copies the records that have these numbers, one after another. If they rise, `to` may be `records`.
void copy_records_by_index(const std::byte* records, std::size_t stride,
                           std::span<const std::uint64_t> indices, std::byte* to);

/// Copies passages of `chunk` from its inputs to its outputs, unless they are there already.
void copy_passthrough_ranges(const Layout& layout, const Chunk& chunk);

/// Restates any layout as one array of records, the form that crosses a wire or a PCIe bus.
///
/// A layout that has that form can travel as it is. Of any other, only the attributes travel.
class RecordPacker {
 public:
  enum class PackMode : std::uint8_t {
    kWholeRecords,
    kAttributes,
    kPositions,  ///< To be measured, and never scattered.
  };

  explicit RecordPacker(const Layout& layout, PackMode mode = PackMode::kWholeRecords);

  [[nodiscard]] const Layout& original() const { return original_; }

  /// Is as Layout::records would make it.
  [[nodiscard]] const Layout& records() const { return repacked_ ? *repacked_ : original_; }

  /// The chunk's own arrays are such records, and need no copy.
  [[nodiscard]] bool direct() const { return !repacked_; }

  /// Fills `packed` with `chunk.count` input records.
  void gather(const Chunk& chunk, std::byte* packed) const;

  /// Completes the outputs of `chunk` from `chunk.count` output records.
  void scatter(const std::byte* packed, const Chunk& chunk) const;

 private:
  Layout original_;
  std::optional<Layout> repacked_;
  std::vector<PassthroughRange> gathers_;
  std::vector<PassthroughRange> scatters_;
};

}  // namespace vexform
