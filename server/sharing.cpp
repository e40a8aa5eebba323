#include "vexform/server/sharing.h"

#include <poll.h>

#include <list>
#include <unordered_set>

namespace vexform::server {
namespace {

// One connection, and the regions that it shared.
class Sharer {
 public:
  Sharer(FileDescriptor socket, Regions& regions) : socket_(std::move(socket)), regions_(regions) {}
  Sharer(const Sharer&) = delete;
  Sharer& operator=(const Sharer&) = delete;
  ~Sharer() {
    for (const std::string& token : tokens_) regions_.remove(token);
  }

  [[nodiscard]] int socket() const { return socket_.get(); }

  /// Returns false if the client has gone, or does not keep to the protocol.
  bool answer(Workers& workers) {
    v1::ShareRequest request;
    const std::optional<FileDescriptor> file = wire::receive_packet(socket_, request);
    if (!file) return false;
    if (!request.release().empty()) {
      if (tokens_.erase(request.release()) > 0) regions_.remove(request.release());
      return true;
    }
    v1::ShareResponse response;
    try {
      response.set_region(*tokens_.insert(regions_.add(*file, request.size())).first);
    } catch (const std::exception& error) {
      response.set_error(error.what());
    }
    if (response.error().empty()) workers.post(regions_.populating(response.region()));
    return wire::send_packet(socket_, response);
  }

 private:
  FileDescriptor socket_;
  Regions& regions_;
  std::unordered_set<std::string> tokens_;
};

}  // namespace

void serve_sharing(const std::stop_token& stop, const UnixListener& listener, Regions& regions,
                   Workers& workers) {
  const std::stop_callback on_stop(stop, [&] { listener.interrupt(); });
  std::list<Sharer> sharers;
  std::vector<pollfd> watched;
  while (!stop.stop_requested()) {
    watched.assign(1, {listener.socket(), POLLIN});
    for (const Sharer& sharer : sharers) watched.push_back({sharer.socket(), POLLIN});
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    auto sharer = sharers.begin();
    for (const pollfd& one : std::span(watched).subspan(1))
      sharer = one.revents == 0 || sharer->answer(workers) ? std::next(sharer) : sharers.erase(sharer);
    if (watched[0].revents == 0) continue;
    if (FileDescriptor socket = listener.accept()) sharers.emplace_back(std::move(socket), regions);
  }
}

}  // namespace vexform::server
