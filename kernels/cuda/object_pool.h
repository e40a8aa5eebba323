#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace vexform::cuda {

/// A bounded free list of objects that take milliseconds to create, such as those that own pinned memory.
template <class T>
class ObjectPool {
 public:
  /// Returns a cached object, or else a new one that is constructed from `arguments`.
  template <class... Arguments>
  std::unique_ptr<T> acquire(const Arguments&... arguments) {
    std::unique_lock lock(mutex_);
    if (free_list_.empty()) {
      lock.unlock();
      return std::make_unique<T>(arguments...);
    }
    std::unique_ptr<T> object = std::move(free_list_.back());
    free_list_.pop_back();
    return object;
  }

  void release(std::unique_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    if (free_list_.size() < kMaxCachedCount) free_list_.push_back(std::move(object));
  }

 private:
  static constexpr std::size_t kMaxCachedCount = 16;

  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> free_list_;
};

}  // namespace vexform::cuda
