#include "vexform/client/formats/las/extra_byte_ranges.h"

namespace vexform::formats::las {
namespace {

// Bits of a descriptor's options, and the offsets of the values that they enable.
constexpr std::uint8_t kHasMin = 2;
constexpr std::uint8_t kHasMax = 4;
constexpr std::size_t kMinOffset = 64;
constexpr std::size_t kMaxOffset = 88;

}  // namespace

void ExtraByteRanges::observe(const Points& points, FixedRecords& records) {
  for (const Points::ExtraValue& value : points.extra_values()) {
    const auto contains_value = [&](const Attribute& attribute) {
      return std::ranges::contains(std::span(attribute.output.locations).first(attribute.components()),
                                   value.offset, &FieldLocation::offset);
    };
    if ((value.options & (kHasMin | kHasMax)) != 0 &&
        std::ranges::any_of(records.layout.attributes(), contains_value))
      ranges_.push_back({value});
  }
  if (ranges_.empty()) return;
  records.on_output = [this, stride = records.layout.output_bytes()](std::span<const std::byte> bytes) {
    include(bytes, stride);
  };
}

void ExtraByteRanges::include(std::span<const std::byte> points, std::size_t stride) {
  for (RawRange& total : ranges_) {
    RawRange block{total.value};
    visit_scalar(block.value.type, [&](auto zero) {
      for (std::size_t offset = block.value.offset; offset < points.size(); offset += stride) {
        const auto number = static_cast<double>(load<decltype(zero)>(&points[offset]));
        block.min = std::min(block.min, number);
        block.max = std::max(block.max, number);
      }
    });
    const std::scoped_lock lock(mutex_);
    total.min = std::min(total.min, block.min);
    total.max = std::max(total.max, block.max);
  }
}

// A descriptor holds each limit unscaled, as a 64-bit integer or a double.
void ExtraByteRanges::write(const OutputFile& output, std::uint64_t body_offset) const {
  for (const auto& [value, min, max] : ranges_) {
    for (const auto& [bit, offset, limit] :
         {std::tuple(kHasMin, kMinOffset, min), {kHasMax, kMaxOffset, max}}) {
      if ((value.options & bit) == 0 || min > max) continue;
      std::array<std::byte, 8> bytes{};
      encode({is_integer(value.type) ? Scalar::kInt64 : Scalar::kFloat64}, 0, limit, bytes.data());
      output.write(body_offset + value.descriptor_offset + offset + (bytes.size() * value.component), bytes);
    }
  }
}

}  // namespace vexform::formats::las
