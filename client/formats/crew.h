#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <set>

namespace vexform::formats {

/// Threads that each take a block of a file from reading to writing, so that it stays in one core's
/// cache. They are threads of their own, not pooled tasks, because they block on the disk, the GPU
/// and the wire.
class Crew {
 public:
  /// Calls `step(worker, block)` on `workers()` threads, this one included, until it returns false.
  /// More join if that number grows.
  /// A step sets `block` to the number of the block that it takes. Of the exceptions that steps throw,
  /// that of the earliest block is thrown again.
  void run(const std::function<std::size_t()>& workers,
           const std::function<bool(std::size_t worker, std::uint64_t& block)>& step);

  /// Runs `action` once every earlier block has had its turn in that queue, of which there are three. An
  /// empty action gives the turn up, with no wait. Returns false if a block has failed.
  bool in_turn(std::size_t queue, std::uint64_t block, const std::function<void()>& action);

 private:
  std::mutex mutex_;
  std::condition_variable turned_;
  std::array<std::uint64_t, 3> turns_{};
  std::array<std::set<std::uint64_t>, 3> given_up_;
  std::atomic<bool> failed_ = false;
  std::uint64_t failed_block_ = 0;
  std::exception_ptr failure_;
};

}  // namespace vexform::formats
