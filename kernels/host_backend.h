#pragma once

#include "vexform/kernels/compute_backend.h"

namespace vexform {

/// The memory management that the reference and cpu backends share.
class HostBackend : public ComputeBackend {
 public:
  /// Returns the bytes that all host backends have allocated on the heap. Large blocks are mapped instead.
  static std::uint64_t get_heap_bytes();

  /// Large blocks use huge pages. The last few that were released are cached, because faulting in new pages
  /// costs several times as much as one pass over them. Beyond 256 MiB, the kernel may reclaim cached blocks.
  SharedAllocation allocate_bytes(std::size_t size) final;

  SharedAllocation allocate_scratch(std::size_t size, const ExecutionContext& /*context*/) final {
    return allocate_bytes(size);
  }

  void check_address(const void* address, Memory memory, std::string_view argument) const final;
  void synchronize(const ExecutionContext& /*context*/) final {}

 protected:
  explicit HostBackend(Backend id);

 private:
  class MappingCache;

  std::shared_ptr<MappingCache> mapping_cache_;
};

}  // namespace vexform
