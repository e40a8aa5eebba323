#include "vexform/client/formats/cutter.h"

#include <algorithm>

#include "vexform/core/error.h"

namespace vexform::formats {

std::optional<Block> Cutter::next(Buffer& buffer, std::uint64_t& number) {
  const std::scoped_lock lock(mutex_);
  number = blocks_;
  const std::uint64_t left = input_.size() - offset_;
  if (records_.count == VariableRecords::kRest ? left == 0 : taken_ == records_.count) return std::nullopt;
  for (std::size_t wanted = kBlockBytes;; wanted *= 2) {
    const std::size_t size = std::min<std::uint64_t>(wanted, left);
    if (buffer.size < size + Block::kPadding) buffer = Buffer::on_host(size + Block::kPadding);
    input_.read(offset_, {buffer.data(), size});
    std::fill_n(buffer.data() + size, Block::kPadding, std::byte{'\n'});
    const auto cut = records_.cut({buffer.data(), size}, records_.count - taken_, size == left);
    if (cut.bytes > 0) {
      ++blocks_;
      return Block{{buffer.data(), cut.bytes},
                   std::exchange(offset_, offset_ + cut.bytes),
                   std::exchange(taken_, taken_ + cut.records),
                   cut.records};
    }
    if (size == left || cut.next_needs > left) {
      throw_error(
          Cause::kBadData,
          "it is truncated or damaged: {} {} of the {} that its header declares starts at byte {}, and "
          "does not fit in the {} bytes left",
          records_.name, taken_, records_.count, offset_, left);
    }
    if (std::max<std::uint64_t>(wanted, cut.next_needs) >= kMaxVariableRecordBytes)
      throw_error(Cause::kBadData, "the {} at byte {} is over {} bytes long", records_.name, offset_,
                  kMaxVariableRecordBytes);
  }
}

}  // namespace vexform::formats
