#pragma once

#include <grpcpp/server_context.h>

#include "vexform/server/metrics.h"

namespace vexform::server {

/// What one call did, for the metrics as it goes, and for the log at its end.
class Account {
 public:
  /// `metrics` may be null.
  Account(const grpc::ServerContext& context, std::size_t method, Metrics* metrics)
      : context_(context), method_(method), metrics_(metrics), peer_(context.peer()) {}

  [[nodiscard]] const std::string& peer() const { return peer_; }

  /// The client's `x-request-id`, or else a random one.
  const std::string& request_id();

  void end_queueing() { queued_seconds_ = since_.seconds(); }
  void add_work(std::uint64_t points, const Stages& seconds);
  void add_bytes(std::uint64_t received, std::uint64_t sent);
  void add_dismissal(Budget::Reason reason);
  void close(const grpc::Status& status);

 private:
  const grpc::ServerContext& context_;
  std::size_t method_;
  Metrics* metrics_;
  std::string peer_;  // gRPC forgets it when the call is cancelled.
  Stopwatch since_;
  double queued_seconds_ = 0;
  std::uint64_t points_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t sent_ = 0;
  bool dismissed_ = false;
  std::string request_id_;
};

}  // namespace vexform::server
