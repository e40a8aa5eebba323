#pragma once

#include <google/protobuf/message_lite.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "vexform/core/file_descriptor.h"

// Unix sockets, which both ends open themselves: gRPC can neither size their buffers nor pass a descriptor.

namespace vexform::wire {

/// `type` is SOCK_STREAM or SOCK_SEQPACKET. On failure the result is empty, and errno says why.
/// Throws Cause::kBadArgument if no socket can have that path.
FileDescriptor connect_to(const std::string& path, int type);

/// The same for a socket that is bound to `path`, and does not listen yet.
FileDescriptor bind_to(const std::string& path, int type);

/// Lets a few pieces wait in the socket, as far as net.core.wmem_max allows. With the default, a sender
/// sleeps five times for each.
void widen(const FileDescriptor& socket);

/// Sends a message as one packet, with `attached` if that is open. Returns whether it went.
bool send_packet(const FileDescriptor& socket, const google::protobuf::MessageLite& message,
                 const FileDescriptor& attached = FileDescriptor());

/// Receives one, and gives what was attached. Nothing if the peer has gone, or the packet is malformed.
std::optional<FileDescriptor> receive_packet(const FileDescriptor& socket,
                                             google::protobuf::MessageLite& message);

/// The start of a memfd, mapped to be read and written by both ends.
class Mapping {
 public:
  /// Throws Cause::kSystem if it cannot be mapped.
  Mapping(const FileDescriptor& file, std::size_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// Maps every page now, which is several times faster than a fault for each.
  void populate() const;

 private:
  std::span<std::byte> bytes_;
};

}  // namespace vexform::wire
