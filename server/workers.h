#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace vexform::server {

/// Threads for work that may take long, so that the completion queue stays free for other calls, and can
/// see a cancellation. They are not oneTBB's, since they block on the GPU. First come, first served.
class Workers {
 public:
  explicit Workers(std::size_t threads);

  /// `task` must not throw.
  void post(std::function<void()> task);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace vexform::server
