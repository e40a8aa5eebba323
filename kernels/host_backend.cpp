#include "vexform/kernels/host_backend.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "vexform/core/error.h"

namespace vexform {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

std::atomic<std::uint64_t> bytes_on_heap = 0;

class Mapping {
 public:
  explicit Mapping(std::size_t size)
      : size_(size), start_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) throw_error(Cause::kExhausted, "out of memory for {} bytes", size);
    madvise(start_, size, MADV_HUGEPAGE);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(start_, size_); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(start_); }

 private:
  std::size_t size_;
  void* start_;
};

}  // namespace

// A mapping travels in a list of its own, so that giving it back allocates nothing.
class HostBackend::MappingCache {
 public:
  std::list<Mapping> acquire(std::size_t size) {
    std::list<Mapping> acquired;
    std::unique_lock lock(mutex_);
    const auto cached = std::ranges::find(cached_, size, &Mapping::size);
    if (cached != cached_.end()) acquired.splice(acquired.end(), cached_, cached);
    lock.unlock();
    if (acquired.empty()) acquired.emplace_back(size);
    return acquired;
  }

  void release(std::list<Mapping>& released) {
    constexpr std::size_t kMaxCachedCount = 4;
    constexpr std::size_t kMaxUnreclaimableBytes = 256 << 20;
    std::list<Mapping> oldest;
    const std::scoped_lock lock(mutex_);
    cached_.splice(cached_.begin(), released);
    if (cached_.size() > kMaxCachedCount) oldest.splice(oldest.end(), cached_, std::prev(cached_.end()));
    std::size_t total = 0;
    for (const Mapping& mapping : cached_) total += mapping.size();
    if (total > kMaxUnreclaimableBytes) madvise(cached_.front().data(), cached_.front().size(), MADV_FREE);
  }

 private:
  std::mutex mutex_;
  std::list<Mapping> cached_;
};

HostBackend::HostBackend(Backend id)
    : ComputeBackend(id, Memory::kHost), mapping_cache_(std::make_shared<MappingCache>()) {}

SharedAllocation HostBackend::allocate_bytes(std::size_t size) {
  if (size < kHugePage) {
    auto bytes = Buffer::on_host(size).bytes;
    bytes_on_heap += size;
    return {bytes.release(), [size, free = bytes.get_deleter()](std::byte* start) {
              free(start);
              bytes_on_heap -= size;
            }};
  }
  std::list<Mapping> mapping = mapping_cache_->acquire((size + kHugePage - 1) / kHugePage * kHugePage);
  std::byte* start = mapping.front().data();
  return {start, [cache = mapping_cache_, mapping = std::move(mapping)](std::byte* /*start*/) mutable {
            cache->release(mapping);
          }};
}

std::uint64_t HostBackend::get_heap_bytes() { return bytes_on_heap; }

void HostBackend::check_address(const void* /*address*/, Memory memory, std::string_view /*argument*/) const {
  if (memory == Memory::kDevice)
    throw_error(Cause::kBadArgument, "the {} engine cannot reach device memory", name_of(id()));
}

}  // namespace vexform
