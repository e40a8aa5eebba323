#include "vexform/client/formats/loader.h"

#include <algorithm>

#include "vexform/core/record_packer.h"

namespace vexform::formats {

Loader::Loader(const InputFile& input, const FixedRecords& records, const Selection* kept,
               std::size_t chunk_bytes)
    : input_(input),
      records_(records),
      kept_(kept),
      stride_(records.layout.input_bytes()),
      length_(records.block > 0 ? records.block
                                : chunk_bytes / std::max(stride_, records.layout.output_bytes())),
      fills_blocks_(kept != nullptr && records.block > 0) {
  length_ = std::max<std::uint64_t>(std::min(length_, records.count), 1);
}

Loader::Load Loader::load(std::uint64_t block, std::byte* to, Unpack& unpack) const {
  const std::uint64_t first = block * length_;
  if (!fills_blocks_) {
    const Range some = {first, std::min(length_, records_.count - first)};
    return {some, {kept_ != nullptr ? kept_->before(first) : first, read(some, to, unpack)}};
  }
  const Range taken = {first, std::min(length_, kept_->count() - first)};
  const std::uint64_t start = kept_->nth(taken.first);
  const std::uint64_t end = kept_->nth(taken.end() - 1) + 1;
  for (std::uint64_t have = 0; have < taken.count;) {
    const std::uint64_t next = kept_->nth(first + have);
    have += read({next, std::min(length_, end - next)}, to + (have * stride_), unpack);
  }
  return {{start, end - start}, taken};
}

// Returns how many are kept, which it moves up to the front.
std::uint64_t Loader::read(const Range& some, std::byte* to, Unpack& unpack) const {
  if (records_.make_unpack) {
    if (!unpack) unpack = records_.make_unpack();
    unpack(some, to);
  } else {
    input_.read(records_.offset + (some.first * stride_), {to, some.count * stride_});
  }
  if (records_.prepare) records_.prepare(some, to);
  if (kept_ == nullptr) return some.count;
  const std::vector<std::uint64_t> indices = kept_->within(some);
  copy_records_by_index(to, stride_, indices, to);
  return indices.size();
}

}  // namespace vexform::formats
