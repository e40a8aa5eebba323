#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "vexform/kernels/engine/buffer_data.h"

namespace vexform {

struct StoreLimits {
  /// Of all buffers together, on every backend.
  std::uint64_t bytes = std::uint64_t{1} << 62;

  /// How long a buffer may go unused. For ever, if not given.
  std::optional<std::chrono::duration<double>> idle;

  std::size_t buffers = 100'000;
};

/// Resident buffers by their handles, within a quota. Any threads and engines may share one.
class Store {
 public:
  using Clock = std::chrono::steady_clock;

  /// What some memory is for. So that a full store can still be used, the last two may take as much again
  /// as the quota, or 2 GiB if that is more.
  enum class AllocationKind : std::uint8_t {
    kBuffer,
    kReplacement,  ///< For a buffer that is at least as large.
    kScratch,      ///< For the length of a call.
  };

  /// A buffer as it was when it was found. While this lives, those contents stay, and it does not expire.
  struct BufferSnapshot {
    std::shared_ptr<const BufferData> contents;
    std::uint64_t version = 0;
    std::string owner;
  };

  explicit Store(const StoreLimits& limits = {}, std::function<Clock::time_point()> now = Clock::now);

  /// Room for `count` items of `size` bytes, which counts against the quota while it lives.
  /// Throws Cause::kExhausted; nothing is evicted.
  SharedAllocation allocate(ComputeBackend& backend, std::uint64_t count, std::size_t size,
                            AllocationKind kind);

  BufferInfo add(BufferData contents, const std::string& owner);

  /// These three throw Cause::kNotFound.
  BufferSnapshot find(const std::string& handle);
  BufferInfo describe(const std::string& handle);
  void release(const std::string& handle);

  /// Otherwise throws as for an unknown handle. This is not a use.
  void check_owner_starts_with(const std::string& handle, std::string_view start);

  /// Throws Cause::kConflict unless the buffer is at `version`.
  BufferInfo replace(const std::string& handle, std::uint64_t version, BufferData contents);

  /// Oldest first. Listing is not a use.
  std::vector<BufferInfo> list(const std::string& owner);

  /// Frees the buffers that have expired. They are gone whether or not this is called.
  void remove_expired_buffers();

  [[nodiscard]] const StoreLimits& limits() const { return limits_; }
  [[nodiscard]] std::uint64_t bytes_in_use() const;
  [[nodiscard]] std::size_t buffers();

  /// The most that buffers and the memory of calls can come to.
  [[nodiscard]] std::uint64_t max_total_bytes() const;

 private:
  class QuotaTracker;

  struct Entry {
    BufferSnapshot current;
    std::uint64_t serial = 0;
    std::atomic<Clock::time_point> last_use;
  };

  // An entry is in use while anyone else points to it.
  [[nodiscard]] bool expired(const std::shared_ptr<Entry>& entry) const;
  [[noreturn]] void throw_not_found() const;
  const std::shared_ptr<Entry>& touch_entry(const std::string& handle);

  StoreLimits limits_;
  std::function<Clock::time_point()> now_;
  std::shared_ptr<QuotaTracker> quota_tracker_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
  std::uint64_t next_serial_ = 0;
};

/// Throws Cause::kConflict unless a buffer at version `found` is at the one `expected`.
void check_version(std::uint64_t found, std::uint64_t expected);

}  // namespace vexform
