#include "vexform/client/bench/limits.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <cstring>

#include "vexform/client/bench/echo.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/kernels/backends.h"
#include "vexform/kernels/cpu/tuning.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/proto/address.h"

namespace vexform::bench {
namespace {

using Input = std::span<const std::byte>;

// On as many threads as the cpu engine would use.
std::function<void()> memory_copy(Input input, std::byte* output) {
  if (input.size() <= cpu::kTaskBytes) return [=] { std::memcpy(output, input.data(), input.size()); };
  return [=] {
    tbb::parallel_for(
        tbb::blocked_range<std::size_t>(0, input.size(), cpu::kTaskBytes),
        [&](const auto& part) { std::memcpy(output + part.begin(), &input[part.begin()], part.size()); },
        tbb::static_partitioner());
  };
}

struct OnGpu {
  explicit OnGpu(std::size_t size) : size(size) {}

  std::size_t size;
  std::unique_ptr<LocalEngine> engine = make_engine(Backend::kCuda);
  std::shared_ptr<ComputeBackend> backend = engine->select_backend(size, Memory::kDevice);
  std::array<SharedAllocation, 2> blocks = {backend->allocate_bytes(size), backend->allocate_bytes(size)};
};

std::function<void()> device_copy(Input input, std::byte* /*output*/) {
  return [gpu = std::make_shared<OnGpu>(input.size())] {
    gpu->backend->copy_blocking(gpu->blocks[1].get(), gpu->blocks[0].get(), gpu->size);
  };
}

// Both ways at once, to and from pinned memory. Each thread has a stream of its own.
std::function<void()> bus_copy(Input input, std::byte* /*output*/) {
  const auto gpu = std::make_shared<OnGpu>(input.size());
  return [gpu, pinned = std::make_shared<Buffer>(gpu->engine->allocate(2 * gpu->size))] {
    tbb::parallel_invoke(
        [&] { gpu->backend->copy_blocking(gpu->blocks[0].get(), pinned->data(), gpu->size); },
        [&] { gpu->backend->copy_blocking(pinned->data() + gpu->size, gpu->blocks[1].get(), gpu->size); });
  };
}

template <Echo::Family kFamily>
std::function<void()> socket_echo(Input input, std::byte* output) {
  return [=, echo = std::make_shared<Echo>(kFamily)] { echo->round_trip(input, output); };
}

}  // namespace

std::optional<Limit> limit_of(Backend ran, Residence residence, std::string_view server) {
  if (!server.empty()) {
    if (split_addresses(server).size() > 1) return std::nullopt;
    const bool unix_socket = wire::socket_path(server).has_value();
    if (!unix_socket && !wire::is_loopback(server)) return std::nullopt;
    if (residence == Residence::kHost) {
      return unix_socket ? Limit{"unix socket", socket_echo<Echo::Family::kUnix>}
                         : Limit{"TCP socket", socket_echo<Echo::Family::kTcp>};
    }
  }
  if (ran != Backend::kCuda) return Limit{"memcpy", memory_copy};
  if (!get_cuda_status().available) return std::nullopt;
  return residence == Residence::kResident ? Limit{"device copy", device_copy} : Limit{"PCIe", bus_copy};
}

}  // namespace vexform::bench
