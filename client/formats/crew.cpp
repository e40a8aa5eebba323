#include "vexform/client/formats/crew.h"

#include <thread>
#include <vector>

namespace vexform::formats {

void Crew::run(const std::function<std::size_t()>& workers,
               const std::function<bool(std::size_t, std::uint64_t&)>& step) {
  std::vector<std::jthread> others;
  const std::function<void(std::size_t)> work = [&](std::size_t worker) {
    std::uint64_t block = 0;
    try {
      do {
        while (worker == 0 && others.size() + 1 < workers())
          others.emplace_back(std::cref(work), others.size() + 1);
      } while (!failed_ && step(worker, block));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failed_.exchange(true) || block < failed_block_) {
        failed_block_ = block;
        failure_ = std::current_exception();
      }
      turned_.notify_all();
    }
  };
  work(0);
  others.clear();
  if (failure_) std::rethrow_exception(failure_);
}

bool Crew::in_turn(std::size_t queue, std::uint64_t block, const std::function<void()>& action) {
  std::unique_lock lock(mutex_);
  std::uint64_t& turn = turns_[queue];
  turned_.wait(lock, [&] { return turn == block || failed_ || !action; });
  if (failed_) return false;
  if (action) action();
  if (turn != block) return given_up_[queue].insert(block).second;
  while (given_up_[queue].erase(++turn) > 0) {
  }
  turned_.notify_all();
  return true;
}

}  // namespace vexform::formats
