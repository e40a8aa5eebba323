#include "vexform/client/remote/connection.h"

#include <random>

#include "vexform/proto/address.h"

namespace vexform::remote {

std::shared_ptr<Link> Connection::link(Routing routing, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  // A unix socket has one server, and one link, over which memory is shared.
  std::shared_ptr<Link>& link = links_[routing == Routing::kFixed && !wire::socket_path(address_) ? 1 : 0];
  if (!link || link->broken()) link = std::make_shared<Link>(address_, options_, routing, standing_, stop);
  return link;
}

std::size_t Connection::window_bytes() {
  const std::scoped_lock lock(mutex_);
  return links_[0] ? links_[0]->window.bytes() : Window::kLeast;
}

// Clients that make one call each must not all start with the first.
Replicas::Replicas(std::string_view addresses, const RemoteOptions& options) {
  for (std::string& address : split_addresses(addresses))
    all_.push_back(&connections_.emplace_back(std::move(address), options));
  if (all_.size() > 1) turn_ = std::random_device()();
}

}  // namespace vexform::remote
