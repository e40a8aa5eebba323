#include "vexform/server/outflow.h"

namespace vexform::server {
namespace {

std::shared_ptr<const google::protobuf::MessageLite> copy_of(const google::protobuf::MessageLite& message) {
  std::shared_ptr<google::protobuf::MessageLite> copy(message.New());
  copy->CheckTypeAndMergeFrom(message);
  return copy;
}

}  // namespace

void Outflow::add(const google::protobuf::MessageLite& reply) { waiting_.push_back({copy_of(reply), {}}); }

void Outflow::add(const google::protobuf::MessageLite& reply, Source source) {
  if (!source.bytes.empty()) waiting_.push_back({copy_of(reply), std::move(source)});
}

std::optional<grpc::ByteBuffer> Outflow::operator()() {
  if (waiting_.empty()) return std::nullopt;
  auto& [reply, source] = waiting_.front();
  const grpc::Slice data = source.bytes.empty() ? grpc::Slice() : take_piece(source);
  grpc::ByteBuffer sealed = wire::seal(*reply, {&data, 1});
  if (source.bytes.empty()) waiting_.pop_front();
  return sealed;
}

grpc::Slice Outflow::take_piece(Source& source) {
  const std::span piece = source.bytes.first(
      std::min(source.bytes.size(), wire::kPieceBytes / source.item_bytes * source.item_bytes));
  source.bytes = source.bytes.subspan(piece.size());
  if (source.backend == nullptr || source.backend->is_host()) return wire::slice_of(piece, source.keeper);
  BufferPool::Lease staged = engines_->get(source.backend->id()).buffers.take();
  source.backend->copy_blocking(staged->data(), piece.data(), piece.size());
  return BufferPool::into_slice(std::move(staged), piece.size());
}

}  // namespace vexform::server
