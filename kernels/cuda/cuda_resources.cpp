#include "vexform/kernels/cuda/cuda_resources.h"

namespace vexform::cuda {

Stream make_stream(int device_index) {
  const DeviceScope scope(device_index);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, {device_index}};
}

Event make_event(int device_index) {
  const DeviceScope scope(device_index);
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return {event, {device_index}};
}

Buffer allocate_pinned(int device_index, std::size_t size) {
  const DeviceScope scope(device_index);
  void* address = nullptr;
  check(cudaMallocHost(&address, size), "allocating pinned memory");
  return {{static_cast<std::byte*>(address), Deleter<cudaFreeHost>{device_index}}, size, Memory::kPinned};
}

Buffer allocate_device(int device_index, std::size_t size) {
  const DeviceScope scope(device_index);
  void* address = nullptr;
  check(cudaMalloc(&address, size), "allocating device memory");
  return {{static_cast<std::byte*>(address), Deleter<cudaFree>{device_index}}, size, Memory::kDevice};
}

std::shared_ptr<void> pin_pages(int device_index, std::span<std::byte> pages) {
  const DeviceScope scope(device_index);
  check(cudaHostRegister(pages.data(), pages.size(), cudaHostRegisterPortable), "pinning memory");
  return {pages.data(), Deleter<cudaHostUnregister>{device_index}};
}

struct DeviceMemoryPool::State {
  int device_index;
  Stream stream;  // Orders the allocations that belong to no call's stream. It holds no other work.
  std::unique_ptr<CUmemPoolHandle_st, Deleter<cudaMemPoolDestroy>> pool;
};

DeviceMemoryPool::DeviceMemoryPool(const Device& device)
    : state_(std::make_shared<State>(device.index, make_stream(device.index))) {
  const DeviceScope scope(device.index);
  const cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                       .location = {cudaMemLocationTypeDevice, device.index}};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  state_->pool = {pool, {device.index}};
  std::uint64_t release_threshold = device.properties.totalGlobalMem / 2;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &release_threshold),
        "creating a memory pool");
}

void* DeviceMemoryPool::allocate(std::size_t size, void* stream) {
  const DeviceScope scope(state_->device_index);
  void* address = nullptr;
  check(cudaMallocFromPoolAsync(&address, size, state_->pool.get(), static_cast<cudaStream_t>(stream)),
        "allocating device memory");
  return address;
}

void DeviceMemoryPool::deallocate(void* address, std::size_t /*size*/, void* stream) noexcept {
  release_on_device(state_->device_index,
                    [&] { return cudaFreeAsync(address, static_cast<cudaStream_t>(stream)); });
}

std::shared_ptr<std::byte> DeviceMemoryPool::allocate_shared(std::size_t size) {
  // A pool returns what exceeds its threshold to the driver only at a synchronization.
  const auto release = [state = state_](std::byte* address) {
    release_on_device(state->device_index, [&] {
      const cudaError_t status = cudaFreeAsync(address, state->stream.get());
      return status != cudaSuccess ? status : cudaStreamSynchronize(state->stream.get());
    });
  };
  const DeviceScope scope(state_->device_index);
  std::shared_ptr<std::byte> allocation(static_cast<std::byte*>(allocate(size, state_->stream.get())),
                                        release);
  check(cudaStreamSynchronize(state_->stream.get()), "allocating device memory");
  return allocation;
}

}  // namespace vexform::cuda
