#include "vexform/client/remote/pieces.h"

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/core/non_temporal_copy.h"

namespace vexform::remote {

std::uint64_t records_in(std::size_t bytes, const RecordPacker& packer) {
  return bytes / std::max(packer.records().input_bytes(), packer.records().output_bytes());
}

// Measured on loopback, where bytes are cheapest: 4 spared bytes break even, and 8 gain.
bool worth_leaving_behind(const Layout& records) {
  std::size_t spared = 0;
  for (const PassthroughRange& passage : records.passthrough_ranges()) spared += passage.size;
  return spared > 0 && spared >= 8 * records.passthrough_ranges().size();
}

std::optional<v1::SharedSpan> locate_input(const Link& link, const RecordPacker& packer, const Chunk& chunk) {
  if (!packer.direct()) return std::nullopt;
  return link.locate(chunk.inputs[0], chunk.count * packer.records().input_bytes());
}

std::optional<v1::SharedSpan> locate_output(const Link& link, const RecordPacker& packer,
                                            const Chunk& chunk) {
  if (!packer.direct()) return std::nullopt;
  return link.locate(chunk.outputs[0], chunk.count * packer.records().output_bytes());
}

void check_reachable(const Chunk& chunk) {
  if (chunk.memory == Memory::kDevice)
    throw_error(Cause::kBadArgument, "a remote engine cannot reach device memory");
}

grpc::ByteBuffer with_records(const google::protobuf::MessageLite& request, const RecordPacker& packer,
                              const Chunk& piece) {
  check_reachable(piece);
  const std::size_t size = piece.count * packer.records().input_bytes();
  const grpc::Slice data =
      packer.direct() ? grpc::Slice(piece.inputs[0], size, grpc::Slice::STATIC_SLICE) : grpc::Slice(size);
  if (!packer.direct())
    packer.gather(piece, reinterpret_cast<std::byte*>(const_cast<std::uint8_t*>(data.begin())));
  return wire::seal(request, {&data, 1});
}

void send_data(Exchange& exchange, const google::protobuf::MessageLite& request, const RecordPacker& packer,
               const Chunk& chunk) {
  const std::uint64_t length = records_in(wire::kPieceBytes, packer);
  for (std::uint64_t first = 0; first < chunk.count; first += length) {
    exchange.wait_until([&] { return exchange.unsent() < 2; });
    exchange.send(with_records(request, packer,
                               chunk.slice(packer.original(), first, std::min(length, chunk.count - first))));
  }
}

void take_all(wire::Payload& data, std::byte* to, bool streams) {
  if (!streams) data.take(to, data.size());
  while (data.size() > 0) {
    const std::span some = data.take_some();
    non_temporal_copy(std::exchange(to, to + some.size()), some.data(), some.size());
  }
}

void deliver(wire::Payload data, const RecordPacker& packer, const Chunk& piece, bool streams) {
  const std::size_t stride = packer.records().output_bytes();
  if (data.size() != piece.count * stride) {
    throw_error(Cause::kSystem, "the server sent {} bytes where {} were due", data.size(),
                piece.count * stride);
  }
  if (packer.direct()) {
    take_all(data, piece.outputs[0], streams);
    return;
  }
  std::array<std::byte, 16 << 10> records;
  for (std::uint64_t first = 0, length = 0; first < piece.count; first += length) {
    length = std::min<std::uint64_t>(records.size() / stride, piece.count - first);
    data.take(records.data(), length * stride);
    packer.scatter(records.data(), piece.slice(packer.original(), first, length));
  }
}

}  // namespace vexform::remote
