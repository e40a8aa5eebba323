#pragma once

#include <cstddef>
#include <map>

namespace vexform::emulator {

/// Device memory. Each allocation has its own pages, which fault on access unless the heap is open.
class DeviceHeap {
 public:
  /// Returns null for more than 1 TiB.
  void* allocate(std::size_t size, int device_index);

  /// Aborts if `address` is not that of an allocation, or if its guard bytes have changed.
  void release(void* address);

  /// Whether the range lies within one allocation.
  [[nodiscard]] bool holds(const void* address, std::size_t size) const;

  /// `address` must lie within an allocation.
  [[nodiscard]] int get_device_index(const void* address) const;

  void open();

  /// Aborts if a guard byte after any allocation has changed.
  void close();

  [[nodiscard]] std::size_t count_allocations() const { return allocations_.size(); }

 private:
  struct Allocation {
    std::size_t size;
    int device_index;
  };

  std::map<std::byte*, Allocation, std::less<>> allocations_;
};

}  // namespace vexform::emulator
