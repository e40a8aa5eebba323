#include "vexform/core/record_packer.h"

#include <algorithm>
#include <cstring>

namespace vexform {
namespace {

// Two fixed-size copies that may overlap cover any size from N to 2N with no call.
template <std::size_t N>
struct OverlappedCopy {
  std::size_t size;

  void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, N);
    std::memcpy(to + size - N, from + size - N, N);
  }
};

// Calls `loop(copy)`, where `copy(from, to)` is the fastest way to copy `size` bytes.
template <class Loop>
void with_copy_of(std::size_t size, const Loop& loop) {
  switch (std::bit_width(size)) {
    case 0: return;
    case 1: return loop(OverlappedCopy<1>{size});
    case 2: return loop(OverlappedCopy<2>{size});
    case 3: return loop(OverlappedCopy<4>{size});
    case 4: return loop(OverlappedCopy<8>{size});
    case 5: return loop(OverlappedCopy<16>{size});
    case 6: return loop(OverlappedCopy<32>{size});
    default: return loop([size](const std::byte* from, std::byte* to) { std::memcpy(to, from, size); });
  }
}

bool is_records(const Layout& layout) {
  if (layout.input_strides().size() != 1 || layout.output_strides().size() != 1 || !layout.fills_output() ||
      std::max(layout.input_bytes(), layout.output_bytes()) > kMaxRecordBytes) {
    return false;
  }
  if (layout.supports_in_place()) return true;
  // With every byte used on both sides, it is enough that the parts keep their order.
  std::vector<std::pair<std::uint16_t, std::uint16_t>> offsets;
  std::size_t read = 0;
  for (const Attribute& attribute : layout.attributes()) {
    for (std::size_t c = 0; c < attribute.components(); ++c) {
      offsets.emplace_back(attribute.input.locations[c].offset, attribute.output.locations[c].offset);
      read += size_of(attribute.input.encoding.type);
    }
  }
  for (const PassthroughRange& passage : layout.passthrough_ranges()) {
    offsets.emplace_back(passage.from.offset, passage.to.offset);
    read += passage.size;
  }
  std::ranges::sort(offsets);
  return read == layout.input_bytes() && std::ranges::is_sorted(offsets, {}, [](auto o) { return o.second; });
}

std::vector<Attribute> carried(const Layout& layout, RecordPacker::PackMode mode) {
  std::vector<Attribute> attributes(layout.attributes().begin(), layout.attributes().end());
  if (mode == RecordPacker::PackMode::kPositions)
    std::erase_if(attributes, [](const Attribute& attribute) { return !is_position(attribute.role); });
  return attributes;
}

bool travels_whole(const Layout& layout, RecordPacker::PackMode mode) {
  return is_records(layout) && (mode == RecordPacker::PackMode::kWholeRecords ||
                                (layout.passthrough_ranges().empty() &&
                                 carried(layout, mode).size() == layout.attributes().size()));
}

Layout packed_together(std::vector<Attribute> attributes, std::span<const double> maps) {
  std::uint16_t stride = 0;
  for (Attribute& attribute : attributes) {
    attribute.input = AttributeStorage::adjacent(attribute.input.encoding, {0, stride});
    stride += static_cast<std::uint16_t>(attribute.components() * size_of(attribute.input.encoding.type));
  }
  return Layout::records(stride, std::move(attributes), {maps.begin(), maps.end()});
}

// The copies from one side of some attributes to the same side of their twins, with neighbours joined.
std::vector<PassthroughRange> moves(std::span<const Attribute> from, std::span<const Attribute> to,
                                    AttributeStorage Attribute::* side) {
  std::vector<PassthroughRange> moves;
  for (std::size_t a = 0; a < from.size(); ++a) {
    const AttributeStorage& source = from[a].*side;
    const AttributeStorage& target = to[a].*side;
    const auto size = static_cast<std::uint16_t>(size_of(source.encoding.type));
    for (std::size_t c = 0; c < from[a].components(); ++c) {
      const auto follows = [&](FieldLocation start, FieldLocation next) {
        return next.array == start.array && next.offset == start.offset + moves.back().size;
      };
      if (!moves.empty() && follows(moves.back().from, source.locations[c]) &&
          follows(moves.back().to, target.locations[c])) {
        moves.back().size += size;
      } else {
        moves.push_back({source.locations[c], target.locations[c], size});
      }
    }
  }
  return moves;
}

}  // namespace

void copy_strided(const std::byte* from, std::size_t from_stride, std::byte* to, std::size_t to_stride,
                  std::size_t size, std::size_t count) {
  with_copy_of(size, [=](auto copy) {
    const std::byte* source = from;
    std::byte* target = to;
    for (std::size_t left = count, in = from_stride, out = to_stride; left > 0;
         --left, source += in, target += out)
      copy(source, target);
  });
}

void copy_records_by_index(const std::byte* records, std::size_t stride,
                           std::span<const std::uint64_t> indices, std::byte* to) {
  with_copy_of(stride, [=](auto copy) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const std::byte* from = records + (indices[i] * stride);
      if (from != to + (i * stride)) copy(from, to + (i * stride));
    }
  });
}

void copy_passthrough_ranges(const Layout& layout, const Chunk& chunk) {
  for (const PassthroughRange& passage : layout.passthrough_ranges()) {
    const std::byte* from = chunk.inputs[passage.from.array] + passage.from.offset;
    std::byte* to = chunk.outputs[passage.to.array] + passage.to.offset;
    if (from == to) continue;
    copy_strided(from, layout.input_strides()[passage.from.array], to,
                 layout.output_strides()[passage.to.array], passage.size, chunk.count);
  }
}

RecordPacker::RecordPacker(const Layout& layout, PackMode mode) : original_(layout) {
  if (travels_whole(layout, mode)) return;
  const std::vector<Attribute> attributes = carried(layout, mode);
  repacked_ = packed_together(attributes, layout.maps());
  gathers_ = moves(attributes, records().attributes(), &Attribute::input);
  scatters_ = moves(records().attributes(), attributes, &Attribute::output);
}

void RecordPacker::gather(const Chunk& chunk, std::byte* packed) const {
  if (direct()) {
    std::memcpy(packed, chunk.inputs[0], chunk.count * records().input_bytes());
    return;
  }
  for (const PassthroughRange& move : gathers_) {
    copy_strided(chunk.inputs[move.from.array] + move.from.offset, original_.input_strides()[move.from.array],
                 packed + move.to.offset, records().input_bytes(), move.size, chunk.count);
  }
}

void RecordPacker::scatter(const std::byte* packed, const Chunk& chunk) const {
  if (direct()) {
    std::memcpy(chunk.outputs[0], packed, chunk.count * records().output_bytes());
    return;
  }
  for (const PassthroughRange& move : scatters_) {
    copy_strided(packed + move.from.offset, records().output_bytes(),
                 chunk.outputs[move.to.array] + move.to.offset, original_.output_strides()[move.to.array],
                 move.size, chunk.count);
  }
  copy_passthrough_ranges(original_, chunk);
}

}  // namespace vexform
