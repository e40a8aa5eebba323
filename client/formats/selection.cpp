#include "vexform/client/formats/selection.h"

#include <algorithm>
#include <bit>

namespace vexform::formats {

void Selection::add(std::uint64_t first, std::span<const std::uint64_t> indices) {
  if (indices.empty()) return;
  words_.resize(std::max<std::size_t>(words_.size(), ((first + indices.back()) / 64) + 1));
  for (const std::uint64_t index : indices)
    words_[(first + index) / 64] |= std::uint64_t{1} << ((first + index) % 64);
}

void Selection::seal() {
  for (std::size_t word = 0; word < words_.size(); ++word) {
    if (word % kWordsPerTotal == 0) totals_.push_back(totals_.back());
    totals_.back() += std::popcount(words_[word]);
  }
}

std::uint64_t Selection::before(std::uint64_t vertex) const {
  const std::size_t last = vertex / 64;
  if (last >= words_.size()) return count();
  std::uint64_t total = totals_[last / kWordsPerTotal];
  for (std::size_t word = last - (last % kWordsPerTotal); word < last; ++word)
    total += std::popcount(words_[word]);
  return total + std::popcount(words_[last] & ((std::uint64_t{1} << (vertex % 64)) - 1));
}

std::uint64_t Selection::nth(std::uint64_t number) const {
  const std::size_t stretch = std::ranges::upper_bound(totals_, number) - totals_.begin() - 1;
  std::uint64_t vertex = stretch * kWordsPerTotal * 64;
  for (std::uint64_t left = number - totals_[stretch]; !has(vertex) || left-- > 0;) ++vertex;
  return vertex;
}

std::vector<std::uint64_t> Selection::within(const Range& range) const {
  std::vector<std::uint64_t> indices(range.count);
  std::size_t found = 0;
  for (std::uint64_t i = 0; i < range.count; ++i) {
    indices[found] = i;
    found += has(range.first + i) ? 1 : 0;
  }
  indices.resize(found);
  return indices;
}

}  // namespace vexform::formats
