#pragma once

#include <deque>
#include <exception>
#include <functional>

#include "vexform/core/job.h"
#include "vexform/core/record_packer.h"
#include "vexform/kernels/cuda/cuda_resources.h"
#include "vexform/kernels/cuda/tuning.h"

namespace vexform::cuda {

/// The operation that a Pipeline runs on each slice of a chunk.
struct SliceOperation {
  /// Enqueues the work for `records`, which are in device memory, with `result_bytes` of device memory for
  /// its result.
  std::function<void(const Chunk& records, std::byte* result, const ExecutionContext& context)> enqueue;

  std::size_t result_bytes = 0;

  /// Receives a host copy of the result when the slice is complete.
  std::function<void(const std::byte* result, const Stages& seconds)> collect;
};

/// Streams host chunks of any size through the GPU in slices, by way of a ring of slots. Uploads, kernels and
/// downloads have a stream each, so three slices are in flight while the host stages a fourth.
///
/// It is for one thread at a time. After a failure, every call rethrows that failure.
class Pipeline {
 public:
  Pipeline(const CudaTuning& tuning, int device_index);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// Enqueues every slice of `chunk`, and calls `before_slice` before each. If `chunk` has no outputs, no
  /// records are downloaded. Returns the sequence number for `wait_until_complete`, and `packer` must live
  /// until then.
  std::uint64_t submit(const RecordPacker& packer, const Chunk& chunk, const SliceOperation& operation,
                       const std::function<void()>& before_slice);

  /// Completes the slices up to `sequence_number`, oldest first.
  void wait_until_complete(std::uint64_t sequence_number);

  /// Returns the event that `wait_until_complete` would wait for last, or null. Another thread may use the
  /// pipeline while this one waits for the event, which at worst then marks a later slice.
  [[nodiscard]] cudaEvent_t get_completion_event(std::uint64_t sequence_number) const;

  /// Discards incomplete slices, and waits until the GPU no longer accesses the callers' memory.
  /// Returns whether the pipeline can be used again.
  bool reset() noexcept;

 private:
  /// Marks the start and the end of one stage on its stream.
  struct EventTimer {
    Event start;
    Event end;

    explicit EventTimer(int device_index) : start(make_event(device_index)), end(make_event(device_index)) {}
    [[nodiscard]] double get_seconds() const;
  };

  struct Slot {
    explicit Slot(int device_index);

    GrowOnlyBuffer<allocate_pinned> staged_input, staged_output, host_result;
    GrowOnlyBuffer<allocate_device> input, output, device_result;
    EventTimer upload, kernel, download;

    Chunk slice;
    const RecordPacker* packer = nullptr;
    SliceOperation operation;

    [[nodiscard]] bool has_output() const { return slice.outputs[0] != nullptr; }
    [[nodiscard]] bool needs_staging() const { return slice.memory != Memory::kPinned || !packer->direct(); }
  };

  void enqueue_upload(Slot& slot);
  void enqueue_kernel(Slot& slot);
  void enqueue_download(Slot& slot);
  void complete_oldest();

  /// Runs `body` on the GPU's context, and records its exception.
  void run_guarded(const std::function<void()>& body);

  int device_index_;
  std::size_t slot_bytes_;
  Stream upload_stream_ = make_stream(device_index_);
  Stream kernel_stream_ = make_stream(device_index_);
  Stream download_stream_ = make_stream(device_index_);
  std::deque<Slot> slots_;
  std::uint64_t started_count_ = 0;
  std::uint64_t completed_count_ = 0;
  std::exception_ptr failure_;
};

}  // namespace vexform::cuda
