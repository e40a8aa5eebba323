#pragma once

#include "vexform/client/remote/pieces.h"
#include "vexform/v1/transform_service.pb.h"

namespace vexform::remote {

/// How one piece of a transform gets to the server and back.
struct Shipment {
  Chunk piece;
  std::optional<v1::SharedRecords> shared;  ///< Or else it is in the messages.
  std::byte* slot = nullptr;                ///< Of the ring, if the input or the output passes through it.
  bool input_in_slot = false;
  bool output_in_slot = false;
  Written written;
  bool streams = false;  ///< Its output is whole records, and too much follows for the cache to keep them.

  /// Whether the server itself writes over the only copy of the input.
  [[nodiscard]] bool overwrites_input() const {
    return shared && !input_in_slot && written.data() == piece.inputs[0];
  }
};

/// Takes the pieces of one call by the cheapest way: not at all if they lie in shared memory, or else through
/// a shared ring, or else in the messages. One thread at a time may send, while another unloads, in order.
class Carrier {
 public:
  /// `first` is the call's first chunk, which decides whether whole records travel.
  Carrier(std::shared_ptr<Link> link, const Layout& layout, const Chunk& first, bool verified);

  [[nodiscard]] const RecordPacker& packer() const { return packer_; }

  /// Whether a chunk can stay where it is, on both sides.
  [[nodiscard]] bool is_shared(const Chunk& chunk) const;

  /// The next piece, from the start of `rest`.
  Shipment plan(const Chunk& rest);

  /// Whether enough earlier pieces have been unloaded for this one, the last planned, to be loaded.
  [[nodiscard]] bool has_room_for(const Shipment& shipment) const {
    return shipment.slot == nullptr || slots_taken_ - slots_freed_ <= Sharing::kSlots;
  }

  /// `request` with the piece's inputs, or with their place.
  template <class Request>
  grpc::ByteBuffer load(const Shipment& shipment, Request& request) const {
    if (!shipment.shared) return with_records(request, packer_, shipment.piece);
    if (shipment.input_in_slot) packer_.gather(shipment.piece, shipment.slot);
    *request.mutable_shared() = *shipment.shared;
    return wire::seal(request);
  }

  /// Completes the piece's outputs, given the `data` of its reply.
  void unload(const Shipment& shipment, wire::Payload data);

  /// Says that the call ended well, so that another may have the ring.
  void finish();

 private:
  Shipment plan_to_carry(const Chunk& rest);
  void route_through(const Buffer& ring, Shipment& shipment);

  std::shared_ptr<Link> link_;
  RecordPacker packer_;
  bool verified_;
  bool wants_ring_;
  std::optional<Buffer> ring_;
  std::uint64_t slots_taken_ = 0;
  std::atomic<std::uint64_t> slots_freed_ = 0;
};

}  // namespace vexform::remote
