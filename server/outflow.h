#pragma once

#include <deque>

#include "vexform/proto/envelope.h"
#include "vexform/server/handlers.h"

namespace vexform::server {

/// Replies that are waiting to be sent, with data that is cut into pieces only as they go.
/// It is a Feed. Host memory is sent from where it lies.
class Outflow {
 public:
  /// Bytes of a site, which stay as they are while `keeper` lives.
  struct Source {
    std::shared_ptr<const void> keeper;
    ComputeBackend* backend;  ///< Null for plain host memory.
    std::span<const std::byte> bytes;
    std::size_t item_bytes;
  };

  explicit Outflow(Engines& engines) : engines_(&engines) {}

  /// One reply with no data.
  void add(const google::protobuf::MessageLite& reply);

  /// As many copies of `reply` as the data needs.
  void add(const google::protobuf::MessageLite& reply, Source source);

  std::optional<grpc::ByteBuffer> operator()();

 private:
  struct Waiting {
    std::shared_ptr<const google::protobuf::MessageLite> reply;
    Source source;
  };

  grpc::Slice take_piece(Source& source);

  Engines* engines_;
  std::deque<Waiting> waiting_;
};

}  // namespace vexform::server
