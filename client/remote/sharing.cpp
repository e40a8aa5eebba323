#include "vexform/client/remote/sharing.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

namespace vexform::remote {
namespace {

std::pair<int, unsigned> peer_of(const FileDescriptor& socket) {
  ucred peer = {.pid = -1};
  socklen_t size = sizeof(peer);
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return {peer.pid, peer.uid};
}

// Empty on failure. A memfd is a file to `ulimit -f`, which ends a process that goes past it.
FileDescriptor sealed_file(std::size_t size) {
  rlimit largest{};
  FileDescriptor file(memfd_create("vexform", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const bool made = file && getrlimit(RLIMIT_FSIZE, &largest) == 0 && size <= largest.rlim_cur &&
                    ftruncate(file.get(), static_cast<off_t>(size)) == 0 &&
                    fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
  return made ? std::move(file) : FileDescriptor();
}

std::uintptr_t number_of(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

Sharing::Sharing(std::string path, const FileDescriptor& calls)
    : path_(std::move(path)), server_(peer_of(calls)) {}

std::string Sharing::share(const FileDescriptor& file, std::size_t size) {
  const std::scoped_lock lock(talking_);
  if (!socket_ && !given_up_) {
    socket_ = wire::connect_to(path_, SOCK_SEQPACKET);
    // In a folder such as /tmp, anyone could have made that socket.
    given_up_ = !socket_ || peer_of(socket_) != server_;
  }
  v1::ShareRequest request;
  request.set_size(size);
  v1::ShareResponse response;
  // After a late answer, the next would be taken for the wrong request's.
  given_up_ =
      given_up_ || !wire::send_packet(socket_, request, file) || !wire::receive_packet(socket_, response);
  return given_up_ ? std::string() : response.region();
}

std::optional<Buffer> Sharing::allocate(std::size_t size) {
  const FileDescriptor file = sealed_file(size);
  std::string token = file ? share(file, size) : std::string();
  if (token.empty()) return std::nullopt;
  auto mapping = std::make_shared<wire::Mapping>(file, size);
  mapping->populate();
  std::byte* start = mapping->bytes().data();
  const std::scoped_lock lock(mutex_);
  regions_[number_of(start)] = {size, std::move(token)};
  const auto free = [mapping, owner = weak_from_this()](const std::byte* bytes) mutable {
    if (const auto sharing = owner.lock()) sharing->release(bytes);
    mapping.reset();
  };
  return Buffer{{start, free}, size};
}

void Sharing::release(const std::byte* start) {
  v1::ShareRequest request;
  {
    const std::scoped_lock lock(mutex_);
    request.set_release(regions_.extract(number_of(start)).mapped().token);
  }
  const std::scoped_lock lock(talking_);
  wire::send_packet(socket_, request);
}

std::optional<v1::SharedSpan> Sharing::locate(const std::byte* start, std::size_t size) {
  const std::scoped_lock lock(mutex_);
  const auto below = regions_.lower_bound(number_of(start));
  if (below == regions_.end() || below->second.withdrawn) return std::nullopt;
  const std::size_t offset = number_of(start) - below->first;
  if (offset > below->second.size || size > below->second.size - offset) return std::nullopt;
  v1::SharedSpan span;
  span.set_region(below->second.token);
  span.set_offset(offset);
  span.set_size(size);
  return span;
}

void Sharing::withdraw(std::span<std::byte> bytes) {
  const std::scoped_lock lock(pages_, mutex_);
  regions_.lower_bound(number_of(bytes.data()))->second.withdrawn = true;
  const std::size_t lead = number_of(bytes.data()) % getpagesize();
  std::byte* pages = bytes.data() - lead;
  const std::size_t size = (lead + bytes.size() + getpagesize() - 1) / getpagesize() * getpagesize();
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy != MAP_FAILED)
    mremap(std::memcpy(copy, pages, size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pages);
}

std::optional<Buffer> Sharing::take_ring() {
  std::unique_lock lock(mutex_);
  if (idle_rings_.empty()) {
    lock.unlock();
    return allocate(kSlots * kSlotBytes);
  }
  Buffer ring = std::move(idle_rings_.back());
  idle_rings_.pop_back();
  return ring;
}

void Sharing::give_back(Buffer ring) {
  constexpr std::size_t kMostIdle = 64;
  const std::scoped_lock lock(mutex_);
  if (idle_rings_.size() < kMostIdle) idle_rings_.push_back(std::move(ring));
}

}  // namespace vexform::remote
