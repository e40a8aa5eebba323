#include "vexform/core/resident/batch.h"

#include "vexform/core/error.h"

namespace vexform {

void check_range(const Range& range, std::uint64_t total, std::string_view items) {
  if (range.first > total || range.count > total - range.first) {
    throw_error(Cause::kBadArgument, "the range of {} from {} does not lie within the buffer's {} {}",
                range.count, range.first, total, items);
  }
}

void check_batch_size(std::size_t count, std::string_view things) {
  if (count == 0 || count > kMaxParts)
    throw_error(Cause::kBadArgument, "1 to {} {} are needed, not {}", kMaxParts, things, count);
}

}  // namespace vexform
