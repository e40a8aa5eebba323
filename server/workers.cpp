#include "vexform/server/workers.h"

namespace vexform::server {

Workers::Workers(std::size_t threads) {
  while (threads_.size() < threads)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Workers::post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  lock.unlock();
  posted_.notify_one();
}

void Workers::work(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_); posted_.wait(lock, stop, [&] { return !tasks_.empty(); });
       lock.lock()) {
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace vexform::server
