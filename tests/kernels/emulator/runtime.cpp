#include <cuda.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "block.h"
#include "device_heap.h"
#include "emulator.h"
#include "stream_scheduler.h"

struct CUmemPoolHandle_st {};

struct CUevent_st {
  vexform::emulator::StreamPosition position;
};

struct CUctx_st {
  int device_index;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

using namespace vexform::emulator;

constexpr int kDeviceCount = 2;

struct Runtime {
  std::recursive_mutex mutex;
  DeviceHeap heap;
  StreamScheduler scheduler;
  std::array<CUctx_st, kDeviceCount> contexts = {{{0}, {1}}};
  std::set<int> used_contexts;
  std::size_t handle_count = 0;
  std::map<const std::byte*, std::size_t> pinned_sizes;
  std::int64_t calls_until_failure = -1;
  CallCounts call_counts;
  const bool eager = std::getenv("VEXFORM_EMULATOR_ORDER") != nullptr &&
                     std::string_view(std::getenv("VEXFORM_EMULATOR_ORDER")) == "eager";

  void wait_until(StreamPosition position) {
    ++call_counts.waits;
    if (position.is_reached()) return;
    heap.open();
    eager ? scheduler.run_all_newest_first() : StreamScheduler::run_until(position);
    heap.close();
  }

  cudaError_t wait_for_stream(cudaStream_t handle) {
    CUstream_st& stream = scheduler.resolve(handle);
    if (stream.capture != nullptr) return cudaErrorStreamCaptureUnsupported;
    wait_until(stream.get_end());
    return cudaSuccess;
  }

  [[nodiscard]] cudaMemoryType classify(const void* address) const {
    if (heap.holds(address, 1)) return cudaMemoryTypeDevice;
    const auto* byte = static_cast<const std::byte*>(address);
    const auto next = pinned_sizes.upper_bound(byte);
    const bool pinned =
        next != pinned_sizes.begin() && byte < std::prev(next)->first + std::prev(next)->second;
    return pinned ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  }
};

Runtime& runtime() {
  static auto* const kRuntime = new Runtime();  // Never destroyed, because engines in static storage use it.
  return *kRuntime;
}

thread_local cudaError_t last_error = cudaSuccess;
thread_local std::array<CUcontext, 16> context_stack;
thread_local std::size_t context_depth = 0;

// The wait that follows cudaFreeAsync on an otherwise idle stream is part of the release.
thread_local cudaStream_t releasing_stream = nullptr;

int get_current_device() { return context_depth > 0 ? context_stack[context_depth - 1]->device_index : 0; }

// Runs `body`, unless this is the call that must fail with `injected_error`.
template <class Body>
cudaError_t call_without_context(const Body& body, cudaError_t injected_error = cudaErrorUnknown) {
  const std::scoped_lock lock(runtime().mutex);
  const bool counted = injected_error != cudaSuccess && runtime().calls_until_failure >= 0;
  cudaError_t status = injected_error;
  if (!counted || runtime().calls_until_failure-- > 0) {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      status = cudaSuccess;
    } else {
      status = body();
    }
  }
  if (status != cudaSuccess) last_error = status;
  return status;
}

template <class Body>
cudaError_t call(const Body& body, cudaError_t injected_error = cudaErrorUnknown) {
  const std::scoped_lock lock(runtime().mutex);
  runtime().used_contexts.insert(get_current_device());
  return call_without_context(body, injected_error);
}

// A release never fails.
template <class Body>
cudaError_t release(const Body& body) {
  return call(body, cudaSuccess);
}

CUresult get_driver_device(CUdevice* device, int index) {
  *device = index;
  return CUDA_SUCCESS;
}

CUresult retain_primary_context(CUcontext* context, CUdevice device) {
  const std::scoped_lock lock(runtime().mutex);
  runtime().used_contexts.insert(device);
  *context = &runtime().contexts.at(device);
  return CUDA_SUCCESS;
}

CUresult push_context(CUcontext context) {
  context_stack.at(context_depth++) = context;
  return CUDA_SUCCESS;
}

CUresult pop_context(CUcontext* context) {
  *context = context_stack.at(--context_depth);
  return CUDA_SUCCESS;
}

}  // namespace

namespace vexform::emulator {

cudaError_t launch(unsigned block_count, unsigned thread_count, std::size_t shared_bytes, cudaStream_t stream,
                   std::function<void()> thread) {
  return call([&] {
    if (block_count == 0 || thread_count == 0 || thread_count > 1024 || shared_bytes > (48 << 10))
      return cudaErrorInvalidConfiguration;
    runtime().scheduler.enqueue(stream, [=, thread = std::move(thread)] {
      const bool backwards = runtime().eager;
      for (unsigned b = 0; b < block_count; ++b) {
        const std::align_val_t alignment{128};
        auto* shared =
            static_cast<std::byte*>(std::memset(::operator new(shared_bytes, alignment), 0x5A, shared_bytes));
        run_block({{},
                   {backwards ? block_count - 1 - b : b, 0, 0},
                   {thread_count, 1, 1},
                   {block_count, 1, 1},
                   shared},
                  backwards, thread);
        ::operator delete(shared, alignment);
      }
    });
    return cudaSuccess;
  });
}

void fail_after(std::int64_t call_count) { runtime().calls_until_failure = call_count; }

bool is_failure_pending() { return runtime().calls_until_failure >= 0; }

std::size_t count_live_resources() {
  return runtime().handle_count + runtime().pinned_sizes.size() + runtime().heap.count_allocations();
}

CallCounts get_call_counts() { return runtime().call_counts; }

std::set<int> take_used_contexts() { return std::exchange(runtime().used_contexts, {}); }

}  // namespace vexform::emulator

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "an emulated error";
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  const std::map<std::string_view, void*> functions = {
      {"cuDeviceGet", reinterpret_cast<void*>(get_driver_device)},
      {"cuDevicePrimaryCtxRetain", reinterpret_cast<void*>(retain_primary_context)},
      {"cuCtxPushCurrent", reinterpret_cast<void*>(push_context)},
      {"cuCtxPopCurrent", reinterpret_cast<void*>(pop_context)}};
  *address = functions.at(name);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call_without_context([&] { *count = kDeviceCount; });
}

cudaError_t cudaGetDevice(int* index) {
  return call_without_context([&] { *index = get_current_device(); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*index*/) {
  return call_without_context([&] {
    *properties = {.name = "an emulator on the CPU"};
    properties->major = 9;
    properties->multiProcessorCount = 1;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&] {
    *attributes = {.type = runtime().classify(address)};
    if (attributes->type == cudaMemoryTypeDevice)
      attributes->device = runtime().heap.get_device_index(address);
  });
}

cudaError_t cudaMalloc(void** address, std::size_t size) {
  return call(
      [&] {
        ++runtime().call_counts.allocations;
        *address = runtime().heap.allocate(size, get_current_device());
        return *address != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
      },
      cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* address) {
  return release([&] {
    for (CUstream_st& stream : runtime().scheduler.streams()) runtime().wait_until(stream.get_end());
    runtime().heap.release(address);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  return call([&] {
    *pool = new CUmemPoolHandle_st();
    ++runtime().handle_count;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  return call([] {});
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return release([&] {
    delete pool;
    --runtime().handle_count;
  });
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t size, cudaMemPool_t /*pool*/,
                                    cudaStream_t /*stream*/) {
  return cudaMalloc(address, size);
}

// It waits for no other stream, so work on another stream that still needs the memory faults.
cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return release([&] {
    if (runtime().scheduler.resolve(stream).capture != nullptr) {
      // Every launch of a graph uses the same addresses, so the graph owns the memory.
      runtime().scheduler.enqueue(stream, [owner = std::shared_ptr<void>(address, cudaFree)] {});
      return;
    }
    releasing_stream = runtime().scheduler.resolve(stream).queue.empty() ? stream : nullptr;
    runtime().scheduler.enqueue(stream, [address] { runtime().heap.release(address); });
  });
}

cudaError_t cudaMallocHost(void** address, std::size_t size) {
  return call(
      [&] {
        ++runtime().call_counts.allocations;
        *address = std::memset(::operator new(size), 0xC3, size);
        runtime().pinned_sizes[static_cast<std::byte*>(*address)] = size;
      },
      cudaErrorMemoryAllocation);
}

cudaError_t cudaFreeHost(void* address) {
  return release([&] {
    runtime().pinned_sizes.erase(static_cast<std::byte*>(address));
    ::operator delete(address);
  });
}

cudaError_t cudaHostRegister(void* address, std::size_t size, unsigned /*flags*/) {
  return call(
      [&] {
        return runtime().pinned_sizes.emplace(static_cast<std::byte*>(address), size).second
                   ? cudaSuccess
                   : cudaErrorHostMemoryAlreadyRegistered;
      },
      cudaErrorMemoryAllocation);
}

cudaError_t cudaHostUnregister(void* address) {
  return release([&] {
    return runtime().pinned_sizes.erase(static_cast<std::byte*>(address)) > 0
               ? cudaSuccess
               : cudaErrorHostMemoryNotRegistered;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] {
    *stream = runtime().scheduler.create_stream();
    ++runtime().handle_count;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) {
  return release([] { --runtime().handle_count; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto wait = [&] { return runtime().wait_for_stream(stream); };
  return stream != nullptr && std::exchange(releasing_stream, nullptr) == stream ? release(wait) : call(wait);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&] { runtime().scheduler.enqueue(stream, nullptr, event->position); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call([&] { stream->capture = new CUgraph_st(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&] { *graph = std::exchange(stream->capture, nullptr); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return call([&] { *executable = new CUgraphExec_st{*graph}; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    for (const auto& operation : executable->operations) runtime().scheduler.enqueue(stream, operation);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return release([&] { delete graph; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return release([&] { delete executable; });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call([&] {
    *event = new CUevent_st();
    ++runtime().handle_count;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return release([&] {
    delete event;
    --runtime().handle_count;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] { event->position = runtime().scheduler.resolve(stream).get_end(); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { runtime().wait_until(event->position); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    *milliseconds = 0;
    if (start->position.stream == nullptr || end->position.stream == nullptr)
      return cudaErrorInvalidResourceHandle;
    return start->position.is_reached() && end->position.is_reached() ? cudaSuccess : cudaErrorNotReady;
  });
}

// As in CUDA, pageable memory is read before the call returns, and a copy to pageable memory blocks.
cudaError_t cudaMemcpyAsync(void* destination, const void* source, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] {
    const DeviceHeap& heap = runtime().heap;
    if (kind != cudaMemcpyDefault && (heap.holds(destination, size) != (kind != cudaMemcpyDeviceToHost) ||
                                      heap.holds(source, size) != (kind != cudaMemcpyHostToDevice)))
      return cudaErrorInvalidValue;
    if (runtime().classify(source) == cudaMemoryTypeUnregistered) {
      runtime().scheduler.enqueue(
          stream, [destination, staged = std::string(static_cast<const char*>(source), size)] {
            staged.copy(static_cast<char*>(destination), staged.size());
          });
    } else {
      runtime().scheduler.enqueue(stream, [=] { std::memcpy(destination, source, size); });
    }
    return runtime().classify(destination) == cudaMemoryTypeUnregistered ? runtime().wait_for_stream(stream)
                                                                         : cudaSuccess;
  });
}

cudaError_t cudaMemsetAsync(void* address, int value, std::size_t size, cudaStream_t stream) {
  return call([&] {
    if (!runtime().heap.holds(address, size)) return cudaErrorInvalidValue;
    runtime().scheduler.enqueue(stream, [=] { std::memset(address, value, size); });
    return cudaSuccess;
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
