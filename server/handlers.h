#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <memory>
#include <optional>

#include "vexform/server/engines.h"
#include "vexform/server/rationing.h"

// The forms that an RPC takes, from the bytes of its requests to the bytes of its replies.
// Failures are thrown.

namespace vexform::server {

/// Who has made a call, and what it may use. It lasts as long as the call.
struct Caller {
  Engines& engines;
  std::string identity;  ///< As from Gate::identify: all have one length.
  Rationing rationing;

  /// Is told of work as it gets done.
  std::function<void(std::uint64_t points, const Stages& seconds)> count = [](std::uint64_t, const Stages&) {
  };
};

using UnaryMethod = grpc::ByteBuffer (*)(const Caller&, const grpc::ByteBuffer& request);

/// One that may take long. It runs on a worker, and `stop` tells it that the client has gone.
using LongMethod = grpc::ByteBuffer (*)(const Caller&, const grpc::ByteBuffer& request,
                                        const std::stop_token& stop);

/// The state of a call with a stream of requests.
class Conversation {
 public:
  Conversation() = default;
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  virtual ~Conversation() = default;

  virtual void receive(const grpc::ByteBuffer& request) = 0;

  /// Whether it has reserved resident memory, which a stalled client must not keep.
  [[nodiscard]] virtual bool holds_room() const { return false; }

  /// Replies that are owed for the requests so far.
  [[nodiscard]] virtual std::size_t backlog() const { return 0; }

  /// The oldest of them.
  virtual grpc::ByteBuffer reply() { return {}; }

  /// The last reply, once the requests have ended and none is owed.
  virtual grpc::ByteBuffer conclude() = 0;
};

using StreamMethod = std::unique_ptr<Conversation> (*)(const Caller&);

/// Gives the replies to one request, each when the last has been written, and then nothing.
/// It runs on workers, as a LongMethod does.
using Feed = std::function<std::optional<grpc::ByteBuffer>()>;

using FeedMethod = Feed (*)(const Caller&, const grpc::ByteBuffer& request, const std::stop_token& stop);

}  // namespace vexform::server
