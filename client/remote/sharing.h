#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "vexform/core/chunk.h"
#include "vexform/proto/unix_socket.h"
#include "vexform/v1/sharing.pb.h"

namespace vexform::remote {

/// The memory that this process shares with one running server. Any threads may call it at once.
class Sharing : public std::enable_shared_from_this<Sharing> {
 public:
  /// A ring carries ordinary arrays, a slot at a time. It is small enough to stay in a shared cache.
  static constexpr std::size_t kSlotBytes = 1 << 20;
  static constexpr std::size_t kSlots = 4;

  /// Connects to `path` when first used, and only if the process there is the one that `calls` reaches.
  Sharing(std::string path, const FileDescriptor& calls);

  /// Nothing if the server does not share memory, or has no room.
  std::optional<Buffer> allocate(std::size_t size);

  /// Nothing unless the bytes lie within one buffer from `allocate`.
  std::optional<v1::SharedSpan> locate(const std::byte* start, std::size_t size);

  /// Takes back bytes that the server may still be about to write: their pages become a private copy, and
  /// their whole buffer counts as ordinary memory from now on.
  void withdraw(std::span<std::byte> bytes);

  /// Holds `withdraw` off, which would miss what is written to those pages while it copies them.
  [[nodiscard]] std::shared_lock<std::shared_mutex> hold_pages() { return std::shared_lock(pages_); }

  std::optional<Buffer> take_ring();

  /// Only a ring that the server has finished with may come back.
  void give_back(Buffer ring);

 private:
  struct Region {
    std::size_t size;
    std::string token;
    bool withdrawn = false;
  };

  /// Empty if it was refused.
  std::string share(const FileDescriptor& file, std::size_t size);
  void release(const std::byte* start);

  std::string path_;
  std::pair<int, unsigned> server_;  // Its process and user.

  std::mutex talking_;
  FileDescriptor socket_;
  bool given_up_ = false;

  std::shared_mutex pages_;
  std::mutex mutex_;
  std::map<std::uintptr_t, Region, std::greater<>> regions_;
  std::vector<Buffer> idle_rings_;
};

}  // namespace vexform::remote
