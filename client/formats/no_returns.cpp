#include "vexform/client/formats/no_returns.h"

namespace vexform::formats {

HiddenZeros::HiddenZeros(ZeroPolicy policy, ZeroCounter* counter, const Layout& layout, const Chunk& chunk)
    : layout_(layout), chunk_(chunk) {
  if (policy == ZeroPolicy::kTransform || layout.position() == nullptr || chunk.count == 0) return;
  if (policy == ZeroPolicy::kDetect && layout.position()->role == Role::kXy) return;
  visit_scalar(layout.position()->input.encoding.type, [&]<class T>(T /*zero*/) {
    using Integer = std::conditional_t<std::is_integral_v<T>, T,
                                       std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;
    find_zeros<std::make_unsigned_t<Integer>>();
  });
  counter->count_ += zeros_.size();
  if (policy == ZeroPolicy::kKeep) {
    hide(*counter);
    return;
  }
  detect(*counter);
  zeros_.clear();
}

std::byte* HiddenZeros::locate_input(std::uint64_t record_index, std::size_t component) const {
  const FieldLocation location = layout_.position()->input.locations[component];
  return const_cast<std::byte*>(chunk_.inputs[location.array]) +
         (record_index * layout_.input_strides()[location.array]) + location.offset;
}

Vec3 HiddenZeros::decode_position(std::uint64_t record_index) const {
  const Attribute& position = *layout_.position();
  Vec3 point{};
  for (std::size_t c = 0; c < std::min<std::size_t>(3, position.components()); ++c)
    point[c] = decode(position.input.encoding, c, locate_input(record_index, c));
  return point;
}

// Every scan pays for this loop, so it tests only the bits of x, less a float's sign, of most records.
template <class Bits>
void HiddenZeros::find_zeros() {
  const AttributeStorage& input = layout_.position()->input;
  const std::size_t stride = layout_.input_strides()[input.locations[0].array];
  const int sign_bit = input.encoding.big_endian ? 7 : (8 * sizeof(Bits)) - 1;
  const Bits mask = input.encoding.scaled() ? 0 : ~(Bits{1} << sign_bit);
  const std::byte* x = locate_input(0, 0);
  const std::uint64_t count = chunk_.count;
  for (std::uint64_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (; i < count; ++i) {
      if ((load<Bits>(x + (i * stride)) & mask) == 0) [[unlikely]]
        break;
    }
    if (i < count && decode_position(i) == Vec3{}) zeros_.push_back({i});
  }
}

void HiddenZeros::detect(ZeroCounter& counter) const {
  for (std::uint64_t i = 0; !counter.has_other_point_ && i < chunk_.count; ++i) {
    if (decode_position(i) == Vec3{}) continue;
    std::call_once(counter.other_point_flag_, [&] { counter.other_point_ = decode_position(i); });
    counter.has_other_point_ = true;
  }
  if (counter.has_other_point_ && counter.count_ >= counter.detection_threshold_)
    throw NoReturnsDetected(counter.other_point_.value_or(Vec3{}));
}

void HiddenZeros::hide(const ZeroCounter& counter) {
  const Attribute& position = *layout_.position();
  const Encoding& encoding = position.input.encoding;
  const Vec3 substitute = can_store_nan() ? Vec3{NAN, 0, 0} : counter.other_point_.value_or(Vec3{});
  for (auto& [record_index, values] : zeros_) {
    for (std::size_t c = 0; c < position.components(); ++c) {
      values[c] = static_cast<float>(decode(encoding, c, locate_input(record_index, c)));
      if (c < 3) encode(encoding, c, substitute[c], locate_input(record_index, c));
    }
  }
}

void HiddenZeros::restore() const {
  for (const auto& [record_index, values] : zeros_) {
    const Attribute& position = *layout_.position();
    std::byte* record = chunk_.outputs[0] + (record_index * layout_.output_strides()[0]);
    for (std::size_t c = 0; c < position.components(); ++c)
      encode(position.output.encoding, c, values[c], record + position.output.locations[c].offset);
  }
}

bool HiddenZeros::can_store_nan() const {
  return !is_integer(layout_.position()->input.encoding.type) &&
         !is_integer(layout_.position()->output.encoding.type);
}

std::uint64_t HiddenZeros::get_nan_count() const {
  return zeros_.empty() || !can_store_nan() ? 0 : zeros_.size();
}

std::vector<Vec3> HiddenZeros::decode_positions() const {
  std::vector<Vec3> points(chunk_.count);
  for (std::uint64_t i = 0; i < chunk_.count; ++i) points[i] = decode_position(i);
  for (const Zero& zero : zeros_) points[zero.record_index][0] = NAN;
  return points;
}

}  // namespace vexform::formats
