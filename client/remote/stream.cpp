#include "vexform/client/remote/stream.h"

#include "vexform/core/error.h"
#include "vexform/proto/chain_messages.h"
#include "vexform/proto/layout_messages.h"
#include "vexform/proto/result_messages.h"

namespace vexform::remote {

void write_task(const Transform& transform, const Layout& records, const RemoteOptions& remote,
                v1::Task* task) {
  wire::to_wire(transform, task->mutable_chain()->mutable_composed());
  wire::to_wire(records, task->mutable_layout());
  task->set_backend(static_cast<v1::Backend>(remote.backend));
  if (remote.verify)
    task->set_verify(*remote.verify == Coverage::kAll ? v1::VERIFICATION_ALL : v1::VERIFICATION_SAMPLE);
}

void Stream::Task::write(const Layout& records, v1::Task* message) const {
  write_task(transform, records, remote, message);
  message->set_divide(options.divide);
  message->set_arithmetic(wire::to_wire(options.arithmetic));
}

Stream::Stream(std::shared_ptr<Link> link, const Task& task, std::uint64_t first_record)
    : link_(std::move(link)),
      task_(task),
      sent_(first_record),
      received_(first_record),
      exchange_(link_, "TransformService/TransformStream", task.stop,
                [this](const grpc::ByteBuffer& reply) { receive(reply); }) {}

// The first chunk decides the form of the records, so the task waits for it.
Carrier& Stream::carrier(const Chunk& first) {
  if (carrier_) return *carrier_;
  carrier_ = std::make_unique<Carrier>(link_, task_.layout, first, task_.remote.verify.has_value());
  task_.write(carrier_->packer().records(), next_.mutable_task());
  return *carrier_;
}

void Stream::send(const Chunk& chunk, const std::shared_ptr<Report>& report) {
  Carrier& way = carrier(chunk);
  for (const std::uint64_t first = sent_; sent_ - first < chunk.count;) {
    const Shipment shipment =
        way.plan(chunk.slice(task_.layout, sent_ - first, chunk.count - (sent_ - first)));
    const bool probes = next_.has_task() && !shipment.shared && link_->window.wants_round_trip();
    probes ? probe(shipment, report) : ship(shipment, report);
  }
}

void Stream::wait_for(std::uint64_t end) {
  exchange_.wait_until([&] { return received_ >= end; });
}

void Stream::end_input() {
  carrier({});
  if (next_.has_task()) exchange_.send(wire::seal(next_));
  next_.Clear();
  exchange_.end_requests();
}

Report Stream::finish() {
  exchange_.finish();
  carrier_->finish();
  return {.backend = summary_.backend, .seconds = {.compose = summary_.seconds.compose}};
}

std::uint64_t Stream::records_in_doubt() {
  if (exchange_.has_verdict()) return 0;
  const std::scoped_lock lock(awaited_mutex_);
  std::uint64_t records = 0;
  std::uint64_t in_doubt = 0;
  for (const Awaited& awaited : awaited_) {
    records += awaited.shipment.piece.count;
    if (awaited.shipment.overwrites_input()) in_doubt = records;
  }
  return in_doubt;
}

// Times one record by itself, once the connection is made.
void Stream::probe(Shipment first, const std::shared_ptr<Report>& report) {
  first.piece.count = 1;
  exchange_.wait_until([&] { return exchange_.unsent() == 0; });
  const Stopwatch stopwatch;
  ship(first, report);
  wait_for(sent_);
  link_->window.set_round_trip(stopwatch.seconds());
}

void Stream::ship(const Shipment& shipment, const std::shared_ptr<Report>& report) {
  const Layout& records = carrier_->packer().records();
  const std::size_t weight = std::min<std::uint64_t>(
      shipment.piece.count * std::max(records.input_bytes(), records.output_bytes()), wire::kPieceBytes);
  exchange_.wait_until([&] {
    return launched_ + weight - landed_ <= link_->window.bytes() && carrier_->has_room_for(shipment);
  });
  next_.set_offset(sent_ * records.input_bytes());
  const grpc::ByteBuffer bytes = carrier_->load(shipment, next_);
  next_.Clear();
  {
    const std::scoped_lock lock(awaited_mutex_);
    awaited_.push_back({shipment, report, weight, landed_});
  }
  sent_ += shipment.piece.count;
  launched_ += weight;
  exchange_.send(bytes, shipment.written);
  // It takes no time to write, and the server can then work while the caller does.
  if (shipment.shared) exchange_.wait_until([&] { return exchange_.unsent() == 0; });
}

void Stream::receive(const grpc::ByteBuffer& bytes) {
  v1::TransformStreamResponse reply;
  wire::Payload data = wire::unseal(bytes, reply);
  if (reply.has_summary()) {
    summary_ = wire::from_wire(reply.summary().report());
    return;
  }
  const Report report = wire::from_wire(reply.report());
  const Awaited answered = claim(reply.first_record(), report.tally.records);
  if (answered.shipment.shared) exchange_.settle_oldest();
  carrier_->unload(answered.shipment, std::move(data));
  answered.report->merge(report);
  landed_ += answered.weight;
  if (answered.weight > 0 && !answered.shipment.shared)
    link_->window.observe(landed_ - answered.landed_by_then, answered.since.seconds());
  received_ += report.tally.records;
}

// The next `count` records that are awaited. A server may answer a piece in the messages with several
// replies, of which the last has its weight.
Stream::Awaited Stream::claim(std::uint64_t first_record, std::uint64_t count) {
  const std::scoped_lock lock(awaited_mutex_);
  Shipment* oldest = awaited_.empty() ? nullptr : &awaited_.front().shipment;
  if (oldest == nullptr || first_record != received_ || count > oldest->piece.count ||
      (oldest->shared && count < oldest->piece.count)) {
    throw_error(Cause::kSystem, "the server sent records that were not asked for");
  }
  Awaited answered = awaited_.front();
  answered.shipment.piece.count = count;
  oldest->piece = oldest->piece.slice(task_.layout, count, oldest->piece.count - count);
  if (oldest->piece.count > 0) {
    answered.weight = 0;
  } else {
    awaited_.pop_front();
  }
  return answered;
}

}  // namespace vexform::remote
