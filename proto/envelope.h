#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

// Messages whose `bytes data = 15` bypasses protobuf, which would copy it twice each way.
// What crosses the wire is ordinary protobuf.

namespace vexform::wire {

/// Streams carry about this much data in each message.
inline constexpr std::size_t kPieceBytes = 1 << 20;

/// The largest request that the server accepts, and the most data in a reply.
inline constexpr std::size_t kMaxMessageBytes = 32 << 20;

/// The most shared memory that one request reads or writes: some milliseconds of work.
inline constexpr std::size_t kMaxSpanBytes = 256 << 20;

/// The measurements of a full batch take more.
inline constexpr std::size_t kMaxReplyBytes = 256 << 20;

/// The `data` of a received message, still in the slices in which it arrived.
class Payload {
 public:
  /// The bytes not yet taken.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Moves the next `size` bytes to `to`, or drops them if that is null.
  void take(std::byte* to, std::size_t size);

  /// The next bytes that lie together, of which there must be some. They last as long as this does.
  std::span<const std::byte> peek();

  /// Takes them, with no copy.
  std::span<const std::byte> take_some();

 private:
  friend Payload unseal(const grpc::ByteBuffer& buffer, google::protobuf::MessageLite& message);

  void advance(std::byte* to, std::size_t size);

  std::vector<grpc::Slice> slices_;
  std::size_t slice_ = 0;
  std::size_t within_ = 0;
  std::size_t size_ = 0;
};

/// Room for the messages of a small call, which spares them some forty allocations.
class Scratch {
 public:
  template <class Message>
  Message& make() {
    return *google::protobuf::Arena::CreateMessage<Message>(&arena_);
  }

 private:
  alignas(std::max_align_t) std::array<char, 4096> first_block_;
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
};

/// `bytes` with no copy. gRPC holds `keeper` until it has let go of them.
grpc::Slice slice_of(std::span<const std::byte> bytes, std::shared_ptr<const void> keeper);

/// `message`, whose own `data` is empty, with `data` as that field. No data is copied.
grpc::ByteBuffer seal(const google::protobuf::MessageLite& message, std::span<const grpc::Slice> data = {});

/// Parses all but `data` into `message`. Throws Cause::kBadArgument if the bytes are malformed.
Payload unseal(const grpc::ByteBuffer& buffer, google::protobuf::MessageLite& message);

}  // namespace vexform::wire
