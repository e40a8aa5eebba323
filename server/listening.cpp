#include "vexform/server/listening.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <thread>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"
#include "vexform/proto/address.h"
#include "vexform/proto/unix_socket.h"

namespace vexform::server {

void check_tcp_address(const std::string& address, bool allowed) {
  const std::size_t colon = address.rfind(':');
  const char* end = address.data() + address.size();
  std::uint16_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      std::from_chars(&address[colon + 1], end, port) != std::from_chars_result{end, {}}) {
    throw_error(Cause::kBadArgument, "the address {} is neither host:port nor unix:PATH", quote(address));
  }
  if (!allowed && !wire::is_loopback(address)) {
    throw_error(Cause::kBadArgument,
                "other machines could reach {}. Listen on 127.0.0.1; or give --tls-cert and --tls-key, with "
                "--token-file or --tls-client-ca; or pass --insecure",
                quote(address));
  }
}

void fail_to_listen(const std::string& address) {
  throw_error(Cause::kSystem, "cannot listen on {}: it is in use, or not one of this machine's",
              replace_control_characters(address));
}

std::string bound_address(const std::string& address, int port) {
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

UnixListener::UnixListener(std::string path, int type) : path_(std::move(path)) {
  if (wire::connect_to(path_, type) || errno == EPROTOTYPE)
    throw_error(Cause::kSystem, "cannot listen on unix:{}: it is in use", replace_control_characters(path_));
  struct stat status{};
  if (errno == ECONNREFUSED && lstat(path_.c_str(), &status) == 0 && S_ISSOCK(status.st_mode))
    unlink(path_.c_str());
  socket_ = wire::bind_to(path_, type);
  // No one can connect until it listens, so there is no moment at which it is open to others.
  if (!socket_ || chmod(path_.c_str(), S_IRUSR | S_IWUSR) != 0 || listen(socket_.get(), SOMAXCONN) != 0)
    throw_errno_error("listen on", "unix:" + path_);
}

UnixListener::~UnixListener() { vacate(); }

void UnixListener::vacate() {
  if (!path_.empty()) unlink(std::exchange(path_, {}).c_str());
}

FileDescriptor UnixListener::accept() const {
  FileDescriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  // Out of descriptors, the connection stays in the queue, and trying again at once would spin.
  if (!connection && (errno == EMFILE || errno == ENFILE))
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return connection;
}

void UnixListener::interrupt() const { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace vexform::server
