#pragma once

#include <deque>

#include "vexform/client/remote/link.h"

namespace vexform::remote {

/// The way to one address, which outlasts a restart of its server.
class Connection {
 public:
  Connection(std::string address, const RemoteOptions& options)
      : address_(std::move(address)), options_(options) {}

  /// Makes one if there is none that works.
  std::shared_ptr<Link> link(Routing routing, const std::stop_token& stop);

  /// Does not connect.
  std::size_t window_bytes();

  [[nodiscard]] const RemoteOptions& options() const { return options_; }
  [[nodiscard]] Standing& standing() { return *standing_; }

 private:
  std::string address_;
  const RemoteOptions& options_;
  std::shared_ptr<Standing> standing_ = std::make_shared<Standing>();
  std::mutex mutex_;
  std::array<std::shared_ptr<Link>, 2> links_;
};

/// Servers of which any can take a call.
class Replicas {
 public:
  /// `options` must outlive this.
  Replicas(std::string_view addresses, const RemoteOptions& options);

  [[nodiscard]] std::span<Connection* const> all() const { return all_; }

  /// Counts up, so that calls take turns among them.
  std::size_t take_turn() { return turn_++; }

 private:
  std::deque<Connection> connections_;
  std::vector<Connection*> all_;
  std::atomic<std::size_t> turn_;
};

}  // namespace vexform::remote
