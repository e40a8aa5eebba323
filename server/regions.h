#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "vexform/kernels/engine/local_engine.h"
#include "vexform/proto/unix_socket.h"
#include "vexform/v1/sharing.pb.h"

namespace vexform::server {

/// Some memory that a client shares, which stays mapped while `keeper` lives. The client can write to it
/// at any time, so nothing that is read from it may decide an address or a count.
struct SharedBytes {
  std::shared_ptr<const void> keeper;
  std::span<std::byte> bytes;
  Memory memory;

  /// Throws Cause::kBadArgument unless this is the place for exactly `size` bytes.
  void check_holds(std::uint64_t size) const;
};

/// Throws Cause::kExhausted if the span is over the limit for one message.
void check_span_size(const v1::SharedSpan& span, std::uint64_t limit);

/// The regions that clients have shared, by their tokens. It must outlive every SharedBytes.
class Regions {
 public:
  /// Each is a mapping, of which a process may have 65,530 by default.
  static constexpr std::size_t kMostRegions = 16'384;

  explicit Regions(std::uint64_t most_bytes) : most_bytes_(most_bytes) {}

  [[nodiscard]] std::uint64_t max_total_bytes() const { return most_bytes_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// Maps the start of `file`, and gives its token. Throws unless it is safe to use, and within the limits.
  std::string add(const FileDescriptor& file, std::uint64_t size);

  /// A task for Mapping::populate, which can take long.
  std::function<void()> populating(const std::string& token);

  void remove(const std::string& token);

  /// Has `engine` pin the region if it gains by that. Throws unless the span lies within a known region.
  SharedBytes find(const v1::SharedSpan& span, LocalEngine& engine);

 private:
  class Region;

  std::shared_ptr<Region> named(const std::string& token);

  std::uint64_t most_bytes_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Region>> regions_;
};

}  // namespace vexform::server
