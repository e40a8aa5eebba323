#include "device_heap.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace vexform::emulator {
namespace {

constexpr std::size_t kGuard = 256;
constexpr std::byte kGarbage{0xA5};

void check_guard(std::byte* address, std::size_t size) {
  ASAN_UNPOISON_MEMORY_REGION(address + size, kGuard);
  if (std::count(address + size, address + size + kGuard, kGarbage) == kGuard) return;
  std::cerr << "emulator: device memory was written past the end of an allocation\n";
  std::abort();
}

}  // namespace

void* DeviceHeap::allocate(std::size_t size, int device_index) {
  if (size > std::size_t{1} << 40) return nullptr;
  auto* address = static_cast<std::byte*>(
      mmap(nullptr, size + kGuard, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::fill_n(address, size + kGuard, kGarbage);
  mprotect(address, size + kGuard, PROT_NONE);
  allocations_[address] = {size, device_index};
  return address;
}

void DeviceHeap::release(void* address) {
  const auto entry = allocations_.extract(static_cast<std::byte*>(address));
  if (entry.empty()) std::abort();
  mprotect(address, entry.mapped().size + kGuard, PROT_READ);
  check_guard(entry.key(), entry.mapped().size);
  munmap(address, entry.mapped().size + kGuard);
}

bool DeviceHeap::holds(const void* address, std::size_t size) const {
  const auto* first = static_cast<const std::byte*>(address);
  const auto next = allocations_.upper_bound(first);
  return next != allocations_.begin() &&
         first + size <= std::prev(next)->first + std::prev(next)->second.size;
}

int DeviceHeap::get_device_index(const void* address) const {
  return std::prev(allocations_.upper_bound(static_cast<const std::byte*>(address)))->second.device_index;
}

void DeviceHeap::open() {
  for (const auto& [address, allocation] : allocations_) {
    mprotect(address, allocation.size + kGuard, PROT_READ | PROT_WRITE);
    ASAN_POISON_MEMORY_REGION(address + allocation.size, kGuard);
  }
}

void DeviceHeap::close() {
  for (const auto& [address, allocation] : allocations_) {
    check_guard(address, allocation.size);
    mprotect(address, allocation.size + kGuard, PROT_NONE);
  }
}

}  // namespace vexform::emulator
