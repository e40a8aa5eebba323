#include "vexform/client/formats/transposed.h"

#include <algorithm>
#include <numeric>

#include "vexform/core/record_packer.h"

namespace vexform::formats {
namespace {

// Calls `move(offset in the store, offset in a record, stride, size, scratch)` for each member.
template <class Move>
void for_each_member(const Transposed& store, const Range& some, const Move& move) {
  const std::size_t stride = std::reduce(store.sizes.begin(), store.sizes.end());
  const Buffer scratch = Buffer::on_host(some.count * std::ranges::max(store.sizes));
  std::size_t before = 0;
  for (const std::size_t size : store.sizes) {
    move((store.count * before) + (some.first * size), before, stride, size,
         std::span(scratch.data(), some.count * size));
    before += size;
  }
}

}  // namespace

void Transposed::gather(const Range& some, std::byte* records,
                        const std::function<void(std::uint64_t, std::span<std::byte>)>& read) const {
  for_each_member(*this, some, [&](auto at, auto offset, auto stride, auto size, auto column) {
    read(at, column);
    copy_strided(column.data(), size, records + offset, stride, size, some.count);
  });
}

void Transposed::scatter(const Range& some, const std::byte* records,
                         const std::function<void(std::uint64_t, std::span<const std::byte>)>& write) const {
  for_each_member(*this, some, [&](auto at, auto offset, auto stride, auto size, auto column) {
    copy_strided(records + offset, stride, column.data(), size, size, some.count);
    write(at, column);
  });
}

}  // namespace vexform::formats
