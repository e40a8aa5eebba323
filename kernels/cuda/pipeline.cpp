#include "vexform/kernels/cuda/pipeline.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace vexform::cuda {
namespace {

// One thread copies at a fifth of PCIe's rate. `copy(first, count)` is called for ranges of records.
template <class Copy>
void copy_in_parallel(std::uint64_t record_count, std::size_t record_bytes, const Copy& copy) {
  constexpr std::size_t kTaskBytes = 512 << 10;
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<std::uint64_t>(0, record_count, kTaskBytes / record_bytes),
                      [&](const auto& range) { copy(range.begin(), range.size()); });
  });
}

void record_event(const Event& event, const Stream& stream) {
  check(cudaEventRecord(event.get(), stream.get()), "recording an event");
}

void order_after(const Event& event, const Stream& stream) {
  check(cudaStreamWaitEvent(stream.get(), event.get(), 0), "ordering streams");
}

}  // namespace

double Pipeline::EventTimer::get_seconds() const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "timing a stage");
  return milliseconds / 1e3;
}

Pipeline::Slot::Slot(int device_index)
    : staged_input(device_index),
      staged_output(device_index),
      host_result(device_index),
      input(device_index),
      output(device_index),
      device_result(device_index),
      upload(device_index),
      kernel(device_index),
      download(device_index) {}

Pipeline::Pipeline(const CudaTuning& tuning, int device_index)
    : device_index_(device_index), slot_bytes_(tuning.slot_bytes) {
  while (slots_.size() < tuning.slots) slots_.emplace_back(device_index);
}

Pipeline::~Pipeline() { reset(); }

std::uint64_t Pipeline::submit(const RecordPacker& packer, const Chunk& chunk,
                               const SliceOperation& operation, const std::function<void()>& before_slice) {
  const std::size_t record_bytes = std::max(packer.records().input_bytes(), packer.records().output_bytes());
  const std::uint64_t slice_length = std::max<std::size_t>(slot_bytes_ / record_bytes, 1);
  run_guarded([&] {
    for (std::uint64_t first = 0; first < chunk.count; first += slice_length) {
      before_slice();
      if (started_count_ - completed_count_ == slots_.size()) complete_oldest();
      Slot& slot = slots_[started_count_ % slots_.size()];
      slot.slice = chunk.slice(packer.original(), first, std::min(slice_length, chunk.count - first));
      slot.packer = &packer;
      slot.operation = operation;
      enqueue_upload(slot);
      enqueue_kernel(slot);
      enqueue_download(slot);
      ++started_count_;
    }
  });
  return started_count_;
}

void Pipeline::wait_until_complete(std::uint64_t sequence_number) {
  run_guarded([&] {
    while (completed_count_ < sequence_number) complete_oldest();
  });
}

cudaEvent_t Pipeline::get_completion_event(std::uint64_t sequence_number) const {
  if (sequence_number <= completed_count_ || failure_) return nullptr;
  return slots_[(sequence_number - 1) % slots_.size()].download.end.get();
}

void Pipeline::enqueue_upload(Slot& slot) {
  const std::size_t stride = slot.packer->records().input_bytes();
  const std::size_t size = slot.slice.count * stride;
  const std::byte* source = slot.slice.inputs[0];
  if (slot.needs_staging()) {
    std::byte* staged = slot.staged_input.reserve(std::max(size, slot_bytes_));
    copy_in_parallel(slot.slice.count, stride, [&](std::uint64_t first, std::uint64_t count) {
      slot.packer->gather(slot.slice.slice(slot.packer->original(), first, count), staged + (first * stride));
    });
    source = staged;
  }
  std::byte* destination = slot.input.reserve(std::max(size, slot_bytes_));
  record_event(slot.upload.start, upload_stream_);
  check(cudaMemcpyAsync(destination, source, size, cudaMemcpyHostToDevice, upload_stream_.get()),
        "uploading");
  record_event(slot.upload.end, upload_stream_);
}

void Pipeline::enqueue_kernel(Slot& slot) {
  const std::size_t output_size =
      std::max(slot.slice.count * slot.packer->records().output_bytes(), slot_bytes_);
  const Chunk records(slot.slice.count, slot.input.data(),
                      slot.has_output() ? slot.output.reserve(output_size) : nullptr, Memory::kDevice);
  std::byte* result = slot.device_result.reserve(slot.operation.result_bytes);
  order_after(slot.upload.end, kernel_stream_);
  record_event(slot.kernel.start, kernel_stream_);
  slot.operation.enqueue(records, result, {.stream = kernel_stream_.get()});
  record_event(slot.kernel.end, kernel_stream_);
}

// The result is copied on this stream too. On the kernel stream it would wait behind the previous slice's
// download.
void Pipeline::enqueue_download(Slot& slot) {
  const auto download = [&](std::byte* destination, const std::byte* source, std::size_t size) {
    check(cudaMemcpyAsync(destination, source, size, cudaMemcpyDeviceToHost, download_stream_.get()),
          "downloading");
  };
  const std::size_t size = slot.slice.count * slot.packer->records().output_bytes();
  std::byte* output = slot.has_output() && slot.needs_staging()
                          ? slot.staged_output.reserve(std::max(size, slot_bytes_))
                          : slot.slice.outputs[0];
  std::byte* result = slot.host_result.reserve(slot.operation.result_bytes);
  order_after(slot.kernel.end, download_stream_);
  record_event(slot.download.start, download_stream_);
  if (slot.has_output()) download(output, slot.output.data(), size);
  download(result, slot.device_result.data(), slot.operation.result_bytes);
  record_event(slot.download.end, download_stream_);
}

void Pipeline::complete_oldest() {
  Slot& slot = slots_[completed_count_ % slots_.size()];
  check(cudaEventSynchronize(slot.download.end.get()), "running a kernel or a copy");
  slot.operation.collect(slot.host_result.data(), {.upload = slot.upload.get_seconds(),
                                                   .compute = slot.kernel.get_seconds(),
                                                   .download = slot.download.get_seconds()});
  if (slot.has_output() && slot.needs_staging()) {
    const RecordPacker& packer = *slot.packer;
    const std::size_t stride = packer.records().output_bytes();
    copy_in_parallel(slot.slice.count, stride, [&](std::uint64_t first, std::uint64_t count) {
      packer.scatter(slot.staged_output.data() + (first * stride),
                     slot.slice.slice(packer.original(), first, count));
    });
  }
  slot.operation = {};
  ++completed_count_;
}

void Pipeline::run_guarded(const std::function<void()>& body) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    const DeviceScope scope(device_index_);
    body();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

bool Pipeline::reset() noexcept {
  if (started_count_ == completed_count_ && !failure_) return true;
  const DeviceScope scope(device_index_, std::nothrow);
  if (!scope) return false;
  bool idle = true;
  for (const Stream* stream : {&upload_stream_, &kernel_stream_, &download_stream_})
    idle &= cudaStreamSynchronize(stream->get()) == cudaSuccess;
  cudaGetLastError();
  for (Slot& slot : slots_) slot.operation = {};
  completed_count_ = started_count_;
  failure_ = nullptr;
  return idle;
}

}  // namespace vexform::cuda
