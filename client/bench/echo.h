#pragma once

#include <semaphore>
#include <span>
#include <thread>

#include "vexform/core/file_descriptor.h"

// Bytes there and back over a bare socket: the limit for any protocol on it.

namespace vexform::bench {

/// Listens on an IPv4 address, and gives the port that it picked.
FileDescriptor listen_on(const std::string& host, std::uint16_t& port);

/// Empty if the listener has been shut down.
FileDescriptor accept_from(const FileDescriptor& listener);

/// Sends back all that comes, until the far end closes.
void echo(const FileDescriptor& socket);

/// The near end of a connection to `echo`.
class Echo {
 public:
  enum class Family : std::uint8_t { kTcp, kUnix };

  /// The far end is a thread of its own.
  explicit Echo(Family family);

  Echo(const std::string& host, std::uint16_t port);

  Echo(const Echo&) = delete;
  Echo& operator=(const Echo&) = delete;
  ~Echo();

  void round_trip(std::span<const std::byte> from, std::byte* to);

 private:
  void keep_sending();

  std::jthread far_end_;
  FileDescriptor socket_;               // Closes before it, which ends that thread.
  std::span<const std::byte> to_send_;  // Empty to end the sender.
  std::counting_semaphore<> sending_{0};
  std::jthread sender_;
};

}  // namespace vexform::bench
