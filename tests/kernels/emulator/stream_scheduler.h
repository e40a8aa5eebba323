#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <vector>

namespace vexform::emulator {

/// The point at which a stream has completed a number of operations.
struct StreamPosition {
  CUstream_st* stream = nullptr;
  std::uint64_t completed_count = 0;

  [[nodiscard]] bool is_reached() const;
};

struct StreamOperation {
  std::uint64_t sequence_number;
  StreamPosition dependency;
  std::function<void()> run;
};

}  // namespace vexform::emulator

struct CUgraph_st {
  std::vector<std::function<void()>> operations;
};

struct CUstream_st {
  std::deque<vexform::emulator::StreamOperation> queue;
  std::uint64_t completed_count = 0;
  CUgraph_st* capture = nullptr;  ///< Receives the operations while the stream is being captured.

  vexform::emulator::StreamPosition get_end() { return {this, completed_count + queue.size()}; }
};

namespace vexform::emulator {

inline bool StreamPosition::is_reached() const {
  return stream == nullptr || stream->completed_count >= completed_count;
}

/// The streams, and the order in which their operations run.
class StreamScheduler {
 public:
  /// A stream is never freed, because an event may outlive the stream that it was recorded on.
  CUstream_st* create_stream() { return &streams_.emplace_back(); }

  CUstream_st& resolve(cudaStream_t handle) {
    thread_local CUstream_st* per_thread = nullptr;
    if (handle != cudaStreamPerThread) return handle != nullptr ? *handle : streams_.front();
    if (per_thread == nullptr) per_thread = create_stream();
    return *per_thread;
  }

  void enqueue(cudaStream_t handle, std::function<void()> run, StreamPosition dependency = {}) {
    CUstream_st& stream = resolve(handle);
    if (stream.capture != nullptr) {
      stream.capture->operations.push_back(std::move(run));
    } else {
      stream.queue.push_back({++operation_count_, dependency, std::move(run)});
    }
  }

  /// Runs only the operations that `position` depends on.
  static void run_until(StreamPosition position) {
    while (!position.is_reached()) {
      run_until(position.stream->queue.front().dependency);
      run_front(*position.stream);
    }
  }

  void run_all_newest_first() {
    const auto get_priority = [](const CUstream_st& stream) {
      return stream.queue.empty() || !stream.queue.front().dependency.is_reached()
                 ? 0
                 : stream.queue.front().sequence_number;
    };
    for (;;) {
      CUstream_st& newest = *std::ranges::max_element(streams_, {}, get_priority);
      if (get_priority(newest) == 0) return;
      run_front(newest);
    }
  }

  std::list<CUstream_st>& streams() { return streams_; }

 private:
  static void run_front(CUstream_st& stream) {
    if (stream.queue.front().run) stream.queue.front().run();
    stream.queue.pop_front();
    ++stream.completed_count;
  }

  std::list<CUstream_st> streams_{1};
  std::uint64_t operation_count_ = 0;
};

}  // namespace vexform::emulator
