#include "vexform/proto/unix_socket.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "vexform/core/error.h"
#include "vexform/proto/address.h"

namespace vexform::wire {
namespace {

static_assert(kLongestSocketPath < sizeof(sockaddr_un::sun_path));
constexpr std::size_t kLongestPacket = 1024;

// `attach` is connect or bind.
FileDescriptor open_at(const std::string& path, int type, int (*attach)(int, const sockaddr*, socklen_t)) {
  if (path.empty() || path.size() > kLongestSocketPath)
    throw_error(Cause::kBadArgument, "a unix socket's path must have 1 to {} bytes", kLongestSocketPath);
  sockaddr_un name{.sun_family = AF_UNIX};
  path.copy(name.sun_path, path.size());
  FileDescriptor opened(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!opened) return opened;
  constexpr timeval kPatience = {.tv_sec = 5};  // A server that has stopped must not hold a client for ever.
  for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(opened.get(), SOL_SOCKET, direction, &kPatience, sizeof(kPatience));
  const auto* generic = reinterpret_cast<const sockaddr*>(&name);
  return TEMP_FAILURE_RETRY(attach(opened.get(), generic, sizeof(name))) == 0 ? std::move(opened)
                                                                              : FileDescriptor();
}

// Bytes, and room for exactly one descriptor: the kernel closes any that do not fit.
struct Packet {
  explicit Packet(std::span<char> bytes) : part{bytes.data(), bytes.size()} {}

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace

FileDescriptor connect_to(const std::string& path, int type) { return open_at(path, type, connect); }

FileDescriptor bind_to(const std::string& path, int type) { return open_at(path, type, bind); }

void widen(const FileDescriptor& socket) {
  constexpr int kBytes = 4 << 20;
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &kBytes, sizeof(kBytes));
}

bool send_packet(const FileDescriptor& socket, const google::protobuf::MessageLite& message,
                 const FileDescriptor& attached) {
  std::string bytes = message.SerializeAsString();
  Packet packet(bytes);
  cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  const int number = attached.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof(number));
  if (!attached) packet.header.msg_controllen = 0;
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &packet.header, MSG_NOSIGNAL)) > 0;
}

std::optional<FileDescriptor> receive_packet(const FileDescriptor& socket,
                                             google::protobuf::MessageLite& message) {
  std::array<char, kLongestPacket> bytes;
  Packet packet(bytes);
  const auto size = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &packet.header, MSG_CMSG_CLOEXEC));
  int number = -1;
  const cmsghdr* rights = size >= 0 ? CMSG_FIRSTHDR(&packet.header) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(&number, CMSG_DATA(rights), sizeof(number));
  FileDescriptor attached(number);
  if (size <= 0 || (packet.header.msg_flags & MSG_TRUNC) != 0 ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(size))) {
    return std::nullopt;
  }
  return attached;
}

Mapping::Mapping(const FileDescriptor& file, std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw_errno_error("map", "the shared memory");
  bytes_ = {static_cast<std::byte*>(start), size};
}

Mapping::~Mapping() { munmap(bytes_.data(), bytes_.size()); }

// Shared memory that is mapped by a read is writable too. Before Linux 5.14 this does nothing.
void Mapping::populate() const { madvise(bytes_.data(), bytes_.size(), MADV_POPULATE_READ); }

}  // namespace vexform::wire
