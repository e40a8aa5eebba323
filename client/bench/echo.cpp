#include "vexform/client/bench/echo.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/proto/unix_socket.h"

namespace vexform::bench {
namespace {

constexpr std::size_t kPiece = 1 << 20;

int checked(int result) {
  if (result < 0) throw_errno_error("open", "a raw socket");
  return result;
}

sockaddr_in address_of(const std::string& host, std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {inet_addr(host.c_str())}};
}

// The connections that a listener accepts inherit the option.
FileDescriptor tcp_socket() {
  FileDescriptor opened(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
  const int on = 1;
  checked(setsockopt(opened.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
  return opened;
}

FileDescriptor connect_to(const std::string& host, std::uint16_t port) {
  FileDescriptor near = tcp_socket();
  const sockaddr_in address = address_of(host, port);
  checked(connect(near.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)));
  return near;
}

// Stops at a failure, which the receiving side meets too.
void send_all(const FileDescriptor& socket, std::span<const std::byte> bytes) {
  for (ssize_t sent = 0; sent >= 0 && !(bytes = bytes.subspan(sent)).empty();)
    sent = send(socket.get(), bytes.data(), std::min(bytes.size(), kPiece), MSG_NOSIGNAL);
}

}  // namespace

FileDescriptor listen_on(const std::string& host, std::uint16_t& port) {
  FileDescriptor listener = tcp_socket();
  sockaddr_in address = address_of(host, 0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  checked(bind(listener.get(), generic, size));
  checked(listen(listener.get(), SOMAXCONN));
  checked(getsockname(listener.get(), generic, &size));
  port = ntohs(address.sin_port);
  return listener;
}

FileDescriptor accept_from(const FileDescriptor& listener) {
  return FileDescriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

void echo(const FileDescriptor& socket) {
  std::vector<std::byte> piece(kPiece);
  for (ssize_t got = 0; (got = recv(socket.get(), piece.data(), piece.size(), 0)) > 0;)
    send_all(socket, std::span(piece).first(got));
}

Echo::Echo(Family family) {
  FileDescriptor far;
  if (family == Family::kTcp) {
    std::uint16_t port = 0;
    const FileDescriptor listener = listen_on("127.0.0.1", port);
    socket_ = connect_to("127.0.0.1", port);
    far = accept_from(listener);
    checked(far.get());
  } else {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
    wire::widen(socket_ = FileDescriptor(ends[0]));
    wire::widen(far = FileDescriptor(ends[1]));
  }
  far_end_ = std::jthread([far = std::move(far)] { echo(far); });
}

Echo::Echo(const std::string& host, std::uint16_t port) : socket_(connect_to(host, port)) {}

Echo::~Echo() {
  shutdown(socket_.get(), SHUT_RDWR);
  to_send_ = {};
  sending_.release();
}

void Echo::keep_sending() {
  for (sending_.acquire(); !to_send_.empty(); sending_.acquire()) send_all(socket_, to_send_);
}

void Echo::round_trip(std::span<const std::byte> from, std::byte* to) {
  constexpr std::size_t kFitsInSocket = 64 << 10;
  if (from.size() > kFitsInSocket) {
    if (!sender_.joinable()) sender_ = std::jthread([this] { keep_sending(); });
    to_send_ = from;
    sending_.release();
  } else {
    send_all(socket_, from);
  }
  for (std::size_t done = 0; done < from.size();) {
    const ssize_t got = recv(socket_.get(), to + done, std::min(from.size() - done, kPiece), 0);
    if (got <= 0) throw_error(Cause::kSystem, "a raw socket closed early");
    done += got;
  }
}

}  // namespace vexform::bench
