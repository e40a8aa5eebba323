#pragma once

#include "vexform/client/formats/input_file.h"
#include "vexform/client/formats/records.h"
#include "vexform/client/formats/selection.h"

namespace vexform::formats {

/// Reads the blocks of fixed records, on any threads at once, less those that are not `kept`.
class Loader {
 public:
  struct Load {
    Range read;   ///< Among the input's records.
    Range taken;  ///< Among the output's.
  };

  Loader(const InputFile& input, const FixedRecords& records, const Selection* kept, std::size_t chunk_bytes);

  /// The most records in a block, and how many there must be room for while it is read.
  [[nodiscard]] std::uint64_t length() const { return length_; }
  [[nodiscard]] std::uint64_t room() const { return fills_blocks_ ? 2 * length_ : length_; }

  [[nodiscard]] std::uint64_t blocks() const {
    return ((fills_blocks_ ? kept_->count() : records_.count) + length_ - 1) / length_;
  }

  /// `unpack` starts empty, and is the calling thread's own.
  Load load(std::uint64_t block, std::byte* to, Unpack& unpack) const;

 private:
  std::uint64_t read(const Range& some, std::byte* to, Unpack& unpack) const;

  const InputFile& input_;
  const FixedRecords& records_;
  const Selection* kept_;
  std::size_t stride_;
  std::uint64_t length_;
  bool fills_blocks_;  // Each has `length_` records that are kept, however many must be read for that.
};

}  // namespace vexform::formats
