#pragma once

#include <string>

#include "vexform/core/file_descriptor.h"

namespace vexform::server {

/// Throws unless `address` is host:port, and only this machine can reach it or that is `allowed`.
void check_tcp_address(const std::string& address, bool allowed);

[[noreturn]] void fail_to_listen(const std::string& address);

/// `address` with the port that was bound.
std::string bound_address(const std::string& address, int port);

/// A unix socket that only its owner can connect to. It is removed at the end.
class UnixListener {
 public:
  /// Replaces a socket that a dead server left. Throws if a live one, or any other file, is in the way.
  UnixListener(std::string path, int type);
  UnixListener(const UnixListener&) = delete;
  UnixListener& operator=(const UnixListener&) = delete;
  ~UnixListener();

  [[nodiscard]] int socket() const { return socket_.get(); }

  /// Waits for a connection, which will not block. Empty if that failed.
  [[nodiscard]] FileDescriptor accept() const;

  /// Gives up the path, so that a server that follows this one can have it.
  void vacate();

  /// Wakes `accept` and `poll`, and refuses connections from now on.
  void interrupt() const;

 private:
  std::string path_;
  FileDescriptor socket_;
};

}  // namespace vexform::server
