#pragma once

#include <cuda_runtime_api.h>

#include <new>
#include <optional>
#include <string_view>

// Finds GPUs, makes one current, and turns CUDA's errors into Error.

namespace vexform::cuda {

/// Throws Cause::kExhausted if memory ran out, and Cause::kSystem for any other failure. `action` completes
/// the message "CUDA failed while ...".
void check(cudaError_t status, std::string_view action);

/// Whether `check` has seen a sticky error, after which CUDA fails every call of this process.
bool is_context_lost();

struct Device {
  int index = 0;
  cudaDeviceProp properties{};
};

/// Returns the GPU with that index, or else the default, or else the calling thread's current one. It creates
/// no context. Throws Cause::kUnavailable, with the reason, unless the kernels can run on that GPU.
Device find_device(std::optional<int> index = {});

/// Sets the GPU that `find_device` returns when it is given no index.
void set_default_device(int index);

/// Makes a GPU's primary context current on this thread while it lives, and then restores the previous
/// context, or none. cudaSetDevice cannot do that: restoring a thread's initial device would create a context
/// on GPU 0.
class DeviceScope {
 public:
  explicit DeviceScope(int device_index);

  /// For destructors. Check the result before calling CUDA.
  DeviceScope(int device_index, std::nothrow_t tag) noexcept;

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

  explicit operator bool() const { return pushed_; }

 private:
  bool pushed_ = false;
};

}  // namespace vexform::cuda
