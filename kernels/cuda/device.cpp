#include "vexform/kernels/cuda/device.h"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "vexform/core/error.h"

namespace vexform::cuda {
namespace {

// After these errors, the runtime's reference says that the process must be relaunched.
constexpr std::array kStickyErrors = {
    cudaErrorIllegalAddress,      cudaErrorLaunchTimeout,      cudaErrorAssert,
    cudaErrorHardwareStackError,  cudaErrorIllegalInstruction, cudaErrorMisalignedAddress,
    cudaErrorInvalidAddressSpace, cudaErrorInvalidPc,          cudaErrorLaunchFailure,
    cudaErrorMpsClientTerminated, cudaErrorExternalDevice,     cudaErrorECCUncorrectable,
    cudaErrorContained,           cudaErrorTensorMemoryLeak,
};

constexpr int kMaxDeviceCount = 256;

std::atomic<bool> context_lost = false;
std::atomic<int> default_device_index = -1;

// The functions are looked up at run time, so that the program also loads on a machine with no driver.
template <class Function>
Function* load_driver_function(const char* name) {
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, nullptr),
        "loading the driver");
  if (address == nullptr) throw_error(Cause::kUnavailable, "the NVIDIA driver has no function {}", name);
  return reinterpret_cast<Function*>(address);
}

struct DriverApi {
  decltype(&cuDeviceGet) get_device = load_driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_context =
      load_driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push_context =
      load_driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  decltype(&cuCtxPopCurrent) pop_context = load_driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
};

const DriverApi& get_driver() {
  static const DriverApi kDriver;
  return kDriver;
}

// The driver and the runtime use the same numbers for these errors.
void check_driver(CUresult status, std::string_view action) {
  check(static_cast<cudaError_t>(status), action);
}

// A primary context is retained until the process exits, as the runtime does.
CUcontext get_primary_context(int device_index) {
  static std::array<std::atomic<CUcontext>, kMaxDeviceCount> contexts;
  CUcontext context = contexts.at(device_index);
  if (context != nullptr) return context;
  CUdevice device = 0;
  check_driver(get_driver().get_device(&device, device_index), "finding the device");
  check_driver(get_driver().retain_primary_context(&context, device), "creating a context");
  return contexts[device_index] = context;
}

}  // namespace

bool is_context_lost() { return context_lost; }

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  if (std::ranges::contains(kStickyErrors, status)) context_lost = true;
  cudaGetLastError();  // Otherwise the check after this thread's next launch would report it again.
  throw_error(status == cudaErrorMemoryAllocation ? Cause::kExhausted : Cause::kSystem,
              "CUDA failed while {}: {}", action, cudaGetErrorString(status));
}

Device find_device(std::optional<int> index) {
  int device_count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&device_count); status != cudaSuccess) {
    cudaGetLastError();
    throw_error(Cause::kUnavailable, "no usable GPU ({})",
                status == cudaErrorInsufficientDriver ? "the NVIDIA driver is missing or too old"
                                                      : cudaGetErrorString(status));
  }
  Device device{index.value_or(default_device_index)};
  if (!index && device.index < 0) check(cudaGetDevice(&device.index), "finding the current device");
  if (device.index < 0 || device.index >= device_count)
    throw_error(Cause::kUnavailable, "there is no GPU {}: they are 0 to {}", device.index, device_count - 1);
  check(cudaGetDeviceProperties(&device.properties, device.index), "describing the device");
  if (std::pair(device.properties.major, device.properties.minor) < std::pair(7, 5))
    throw_error(Cause::kUnavailable, "{} is older than compute capability 7.5", device.properties.name);
  return device;
}

void set_default_device(int index) { default_device_index = find_device(index).index; }

DeviceScope::DeviceScope(int device_index) : pushed_(true) {
  check_driver(get_driver().push_context(get_primary_context(device_index)), "selecting the device");
}

DeviceScope::DeviceScope(int device_index, std::nothrow_t /*tag*/) noexcept {
  try {
    pushed_ = get_driver().push_context(get_primary_context(device_index)) == CUDA_SUCCESS;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): operator bool reports the failure
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): the push has already loaded the driver
DeviceScope::~DeviceScope() {
  CUcontext popped = nullptr;
  if (pushed_) get_driver().pop_context(&popped);
}

}  // namespace vexform::cuda
