#include "vexform/client/remote/carrier.h"

#include "vexform/core/non_temporal_copy.h"

namespace vexform::remote {
namespace {

// Below this, bytes cost less in a message than a ring costs to set up.
constexpr std::size_t kLeastForRing = 32 << 10;

RecordPacker cheapest_form(const Link& link, const Layout& layout, const Chunk& first) {
  RecordPacker whole(layout);
  if (!whole.direct() || locate_input(link, whole, first) || !worth_leaving_behind(layout)) return whole;
  return RecordPacker(layout, RecordPacker::PackMode::kAttributes);
}

}  // namespace

Carrier::Carrier(std::shared_ptr<Link> link, const Layout& layout, const Chunk& first, bool verified)
    : link_(std::move(link)),
      packer_(cheapest_form(*link_, layout, first)),
      verified_(verified),
      wants_ring_(link_->sharing() != nullptr) {}

bool Carrier::is_shared(const Chunk& chunk) const {
  return chunk.count > 0 && locate_input(*link_, packer_, chunk) && locate_output(*link_, packer_, chunk);
}

Shipment Carrier::plan(const Chunk& rest) {
  check_reachable(rest);
  const std::optional<v1::SharedSpan> input = locate_input(*link_, packer_, rest);
  const std::optional<v1::SharedSpan> output = locate_output(*link_, packer_, rest);
  if (rest.count == 0 || !input || !output) return plan_to_carry(rest);
  // A server that verifies keeps a copy of each piece.
  const std::uint64_t most = records_in(verified_ ? wire::kPieceBytes : wire::kMaxSpanBytes, packer_);
  const std::uint64_t pieces = ((rest.count - 1) / most) + 1;
  const std::uint64_t count = ((rest.count - 1) / pieces) + 1;
  Shipment shipment{rest.slice(packer_.original(), 0, count)};
  shipment.written = {rest.outputs[0], count * packer_.records().output_bytes()};
  v1::SharedRecords& shared = shipment.shared.emplace();
  (*shared.mutable_input() = *input).set_size(count * packer_.records().input_bytes());
  (*shared.mutable_output() = *output).set_size(shipment.written.size());
  return shipment;
}

Shipment Carrier::plan_to_carry(const Chunk& rest) {
  const Layout& records = packer_.records();
  const bool large = rest.count * records.input_bytes() >= kLeastForRing;
  if (large && std::exchange(wants_ring_, false)) ring_ = link_->sharing()->take_ring();
  const std::size_t slot_bytes =
      records.input_bytes() + (records.supports_in_place() ? 0 : records.output_bytes());
  const std::uint64_t most =
      large && ring_ ? Sharing::kSlotBytes / slot_bytes : records_in(wire::kPieceBytes, packer_);
  Shipment shipment{rest.slice(packer_.original(), 0, std::min(most, rest.count))};
  shipment.streams = packer_.direct() && rest.count * records.output_bytes() >= kMinNonTemporalBytes;
  if (large && ring_) route_through(*ring_, shipment);
  return shipment;
}

// A side that lies in shared memory stays there.
void Carrier::route_through(const Buffer& ring, Shipment& shipment) {
  const Layout& records = packer_.records();
  const Chunk& piece = shipment.piece;
  shipment.slot = ring.data() + (slots_taken_++ % Sharing::kSlots * Sharing::kSlotBytes);
  const std::size_t input_bytes = piece.count * records.input_bytes();
  std::optional<v1::SharedSpan> input = locate_input(*link_, packer_, piece);
  std::optional<v1::SharedSpan> output = locate_output(*link_, packer_, piece);
  shipment.input_in_slot = !input;
  shipment.output_in_slot = !output;
  shipment.written = {
      output ? piece.outputs[0] : shipment.slot + (records.supports_in_place() ? 0 : input_bytes),
      piece.count * records.output_bytes()};
  if (!input) input = link_->locate(shipment.slot, input_bytes);
  if (!output) output = link_->locate(shipment.written.data(), shipment.written.size());
  // If the ring has been withdrawn, the call is over.
  v1::SharedRecords& shared = shipment.shared.emplace();
  *shared.mutable_input() = input.value_or(v1::SharedSpan());
  *shared.mutable_output() = output.value_or(v1::SharedSpan());
}

void Carrier::unload(const Shipment& shipment, wire::Payload data) {
  const Chunk& piece = shipment.piece;
  link_->check_still_shared(shipment.written);
  const auto held =
      link_->sharing() != nullptr ? link_->sharing()->hold_pages() : std::shared_lock<std::shared_mutex>();
  if (!shipment.shared) {
    deliver(std::move(data), packer_, piece, shipment.streams);
  } else if (shipment.output_in_slot && shipment.streams) {
    non_temporal_copy(piece.outputs[0], shipment.written.data(), shipment.written.size());
  } else if (shipment.output_in_slot) {
    packer_.scatter(shipment.written.data(), piece);
  }
  if (shipment.slot != nullptr) ++slots_freed_;
}

void Carrier::finish() {
  if (ring_) link_->sharing()->give_back(std::move(*ring_));
}

}  // namespace vexform::remote
