#include "vexform/client/remote/unary.h"

#include "vexform/client/remote/tries.h"
#include "vexform/proto/result_messages.h"

namespace vexform::remote {
namespace {

// The calls for one chunk, over any number of tries.
class Errand {
 public:
  Errand(const Stream::Task& task, const Chunk& chunk) : task_(task), chunk_(chunk) {}

  /// Goes on from where the last try ended. Returns false if the chunk is better streamed.
  bool run(const std::shared_ptr<Link>& link) {
    Carrier carrier(link, task_.layout, rest(), task_.remote.verify.has_value());
    if (done_ == 0 && !carrier.is_shared(chunk_) &&
        chunk_.count > records_in(wire::kPieceBytes, carrier.packer()))
      return false;
    wire::Scratch scratch;
    auto& request = scratch.make<v1::TransformRequest>();
    auto& reply = scratch.make<v1::TransformResponse>();
    task_.write(carrier.packer().records(), request.mutable_task());
    do {
      const Shipment shipment = carrier.plan(rest());
      request.clear_shared();
      at_risk_ = shipment.overwrites_input() ? shipment.piece.count : 0;
      const grpc::ByteBuffer bytes = link->call("TransformService/Transform", carrier.load(shipment, request),
                                                task_.stop, shipment.written);
      carrier.unload(shipment, wire::unseal(bytes, reply));
      total_.merge(wire::from_wire(reply.summary().report()));
      done_ += shipment.piece.count;
    } while (done_ < chunk_.count);
    carrier.finish();
    return true;
  }

  void recover_from(const Interruption& interruption, Tries& tries) {
    const std::uint64_t at_risk = std::exchange(at_risk_, 0);
    tries.resume_after(interruption, done_, interruption.invitation ? 0 : at_risk, task_.stop);
  }

  [[nodiscard]] const Report& total() const { return total_; }

 private:
  [[nodiscard]] Chunk rest() const { return chunk_.slice(task_.layout, done_, chunk_.count - done_); }

  const Stream::Task& task_;
  const Chunk& chunk_;
  std::uint64_t done_ = 0;
  std::uint64_t at_risk_ = 0;
  Report total_;
};

}  // namespace

std::optional<Report> transform_in_calls(Replicas& replicas, const Stream::Task& task, const Chunk& chunk) {
  // With several servers nothing is shared, and asking one of them would take the stream's turn.
  const std::size_t widest = std::max(task.layout.input_bytes(), task.layout.output_bytes());
  if (replicas.all().size() > 1 && chunk.count > wire::kPieceBytes / widest) return std::nullopt;
  Errand errand(task, chunk);
  for (Tries tries(replicas);;) {
    try {
      return errand.run(tries.choose().link(Routing::kBalanced, task.stop)) ? std::optional(errand.total())
                                                                            : std::nullopt;
    } catch (const Interruption& interruption) {
      errand.recover_from(interruption, tries);
    }
  }
}

}  // namespace vexform::remote
