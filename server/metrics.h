#pragma once

#include <grpcpp/support/status.h>

#include <memory>
#include <string>

#include "vexform/server/budget.h"
#include "vexform/server/engines.h"

namespace vexform::server {

/// Counts what the server does, and serves that to Prometheus at /metrics. Methods are given by their place
/// in `methods()`; the one past the last stands for all that are unknown.
class Metrics {
 public:
  /// `address` is host:port. Throws if it cannot listen there.
  Metrics(const std::string& address, Budget& budget, Engines& engines);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  /// With the real port.
  [[nodiscard]] const std::string& address() const { return address_; }

  void count_work(std::size_t method, std::uint64_t points, const Stages& seconds);
  void count_bytes(std::uint64_t received, std::uint64_t sent);
  void count_dismissal(Budget::Reason reason);
  void count_call(std::size_t method, grpc::StatusCode code, double seconds, double queued_seconds);

 private:
  class Collection;
  struct Exposure;

  std::shared_ptr<Collection> collection_;
  std::unique_ptr<Exposure> exposure_;
  std::string address_;
};

}  // namespace vexform::server
