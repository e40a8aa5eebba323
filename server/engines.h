#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>

#include "vexform/kernels/engine/local_engine.h"
#include "vexform/server/buffer_pool.h"
#include "vexform/server/regions.h"

namespace vexform::server {

using EngineFactory = std::function<std::unique_ptr<LocalEngine>(Backend)>;

/// The server's engines, each made when it is first asked for, with their buffers, and the
/// resident and shared memory that they all work on.
class Engines {
 public:
  struct Entry {
    Entry(Backend backend, std::unique_ptr<LocalEngine> made)
        : backend(backend), engine(std::move(made)), buffers(*engine) {}

    Backend backend;
    std::unique_ptr<LocalEngine> engine;
    BufferPool buffers;
  };

  /// Makes the default at once, so that a server that cannot have it does not start.
  Engines(EngineFactory make, Backend default_backend, const StoreLimits& limits, std::uint64_t shared_bytes)
      : make_(std::move(make)), default_(default_backend), store_(limits), regions_(shared_bytes) {
    get(Backend::kAuto);
  }

  /// kAuto gets the default.
  Entry& get(Backend backend) {
    if (backend == Backend::kAuto) backend = default_;
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Entry>& entry = entries_[static_cast<std::size_t>(backend)];
    if (!entry) entry = std::make_unique<Entry>(backend, make_(backend));
    return *entry;
  }

  Store& store() { return store_; }
  Regions& regions() { return regions_; }

  /// Host memory for the length of a call, within the store's limits.
  SharedAllocation host_scratch(std::uint64_t count, std::size_t size) {
    return store_.allocate(*get(Backend::kCpu).engine->select_backend(0, Memory::kHost), count, size,
                           Store::AllocationKind::kScratch);
  }

  [[nodiscard]] Backend default_backend() const { return default_; }

 private:
  EngineFactory make_;
  Backend default_;
  std::mutex mutex_;
  std::array<std::unique_ptr<Entry>, kBackendNames.size()> entries_;
  Store store_;
  Regions regions_;
};

}  // namespace vexform::server
