#pragma once

#include <mutex>

#include "vexform/client/formats/input_file.h"
#include "vexform/client/formats/records.h"

namespace vexform::formats {

/// Hands out the blocks of variable records, in order, to any threads. Where one starts shows only once the
/// last is cut.
class Cutter {
 public:
  /// Decoding can multiply a block's size, and wants it in the core's own cache, whatever the engine.
  static constexpr std::size_t kBlockBytes = 256 << 10;

  Cutter(const InputFile& input, const VariableRecords& records)
      : input_(input), records_(records), offset_(records.offset) {}

  /// Reads the next into `buffer`, and sets `number` to its number.
  std::optional<Block> next(Buffer& buffer, std::uint64_t& number);

  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  const InputFile& input_;
  const VariableRecords& records_;
  std::mutex mutex_;
  std::uint64_t offset_;
  std::uint64_t taken_ = 0;
  std::uint64_t blocks_ = 0;
};

}  // namespace vexform::formats
