#pragma once

#include "vexform/client/remote/exchange.h"
#include "vexform/core/record_packer.h"
#include "vexform/proto/envelope.h"

// Chunks, to and from the `data` of messages.

namespace vexform::remote {

/// How many records fit in `bytes`, going and coming.
std::uint64_t records_in(std::size_t bytes, const RecordPacker& packer);

/// Whether picking the attributes out of these records, and putting them back, costs less than sending all.
bool worth_leaving_behind(const Layout& records);

/// Where one side of a chunk is, if it is whole records in memory that the server shares.
std::optional<v1::SharedSpan> locate_input(const Link& link, const RecordPacker& packer, const Chunk& chunk);
std::optional<v1::SharedSpan> locate_output(const Link& link, const RecordPacker& packer, const Chunk& chunk);

/// Throws if the chunk is in device memory.
void check_reachable(const Chunk& chunk);

/// `request` with the inputs of `piece`, which must stay as they are until it has been sent.
grpc::ByteBuffer with_records(const google::protobuf::MessageLite& request, const RecordPacker& packer,
                              const Chunk& piece);

/// Sends all the inputs of `chunk`, each piece in a copy of `request`.
void send_data(Exchange& exchange, const google::protobuf::MessageLite& request, const RecordPacker& packer,
               const Chunk& chunk);

/// The same, but only their place if they lie in shared memory.
template <class Request>
void send_records(Exchange& exchange, Request request, const RecordPacker& packer, const Chunk& chunk) {
  const std::size_t stride = packer.records().input_bytes();
  const auto all = locate_input(exchange.link(), packer, chunk);
  if (!all) {
    send_data(exchange, request, packer, chunk);
    return;
  }
  const std::uint64_t length = wire::kMaxSpanBytes / stride * stride;
  request.mutable_shared()->set_region(all->region());
  for (std::uint64_t done = 0; done < all->size(); done += length) {
    request.mutable_shared()->set_offset(all->offset() + done);
    request.mutable_shared()->set_size(std::min(length, all->size() - done));
    exchange.send(wire::seal(request));
  }
}

/// Moves all of `data` to `to`, around the cache if it `streams`.
void take_all(wire::Payload& data, std::byte* to, bool streams);

/// Fills the outputs of `piece`.
void deliver(wire::Payload data, const RecordPacker& packer, const Chunk& piece, bool streams);

}  // namespace vexform::remote
