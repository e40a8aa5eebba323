#include "vexform/kernels/engine/store.h"

#include <algorithm>
#include <map>

#include "vexform/core/error.h"
#include "vexform/core/process.h"

namespace vexform {
namespace {

BufferInfo make_info(const std::string& handle, const Store::BufferSnapshot& found) {
  return found.contents->make_info(handle, found.version);
}

}  // namespace

class Store::QuotaTracker {
 public:
  explicit QuotaTracker(std::uint64_t quota) : quota_(std::min(quota, StoreLimits().bytes)) {}

  bool try_acquire(std::uint64_t size, AllocationKind kind) {
    const std::scoped_lock lock(mutex_);
    if (size > max() - buffer_bytes_ - scratch_bytes_ ||
        (kind == AllocationKind::kBuffer && buffer_bytes_ + size > quota_))
      return false;
    (kind == AllocationKind::kScratch ? scratch_bytes_ : buffer_bytes_) += size;
    return true;
  }

  void release(std::uint64_t size, AllocationKind kind) {
    const std::scoped_lock lock(mutex_);
    (kind == AllocationKind::kScratch ? scratch_bytes_ : buffer_bytes_) -= size;
  }

  [[nodiscard]] std::uint64_t max() const { return quota_ + std::max(quota_, std::uint64_t{2} << 30); }
  [[nodiscard]] std::uint64_t buffers() const { return buffer_bytes_; }

 private:
  std::uint64_t quota_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> buffer_bytes_ = 0;
  std::atomic<std::uint64_t> scratch_bytes_ = 0;
};

void check_version(std::uint64_t found, std::uint64_t expected) {
  if (found == expected) return;
  throw_error(
      Cause::kConflict,
      "the buffer is at version {}, not {}: it has been changed since, perhaps by an earlier try of this "
      "call",
      found, expected);
}

Store::Store(const StoreLimits& limits, std::function<Clock::time_point()> now)
    : limits_(limits), now_(std::move(now)), quota_tracker_(std::make_shared<QuotaTracker>(limits.bytes)) {}

std::uint64_t Store::bytes_in_use() const { return quota_tracker_->buffers(); }

std::uint64_t Store::max_total_bytes() const { return quota_tracker_->max(); }

std::size_t Store::buffers() {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

SharedAllocation Store::allocate(ComputeBackend& backend, std::uint64_t count, std::size_t size,
                                 AllocationKind kind) {
  if (count == 0) return nullptr;
  std::uint64_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) total = ~std::uint64_t{0};
  if (!quota_tracker_->try_acquire(total, kind)) {
    remove_expired_buffers();
    if (!quota_tracker_->try_acquire(total, kind)) {
      throw_error(
          Cause::kExhausted,
          "there is no room for {:.0f} more bytes of resident data: {} are in use, and the quota is {}",
          static_cast<double>(count) * static_cast<double>(size), bytes_in_use(), limits_.bytes);
    }
  }
  SharedAllocation reservation(nullptr, [=, quota_tracker = quota_tracker_](std::byte* /*none*/) {
    quota_tracker->release(total, kind);
  });
  const auto allocation = std::make_shared<std::pair<SharedAllocation, SharedAllocation>>(
      std::move(reservation), backend.allocate_bytes(total));
  return {allocation, allocation->second.get()};
}

BufferInfo Store::add(BufferData contents, const std::string& owner) {
  const auto entry = std::make_shared<Entry>();
  entry->current = {std::make_shared<BufferData>(std::move(contents)), 1, owner};
  entry->last_use = now_();
  const std::string handle = random_token();
  std::unique_lock lock(mutex_);
  if (entries_.size() >= limits_.buffers) {
    lock.unlock();
    remove_expired_buffers();
    lock.lock();
  }
  if (entries_.size() >= limits_.buffers)
    throw_error(Cause::kExhausted, "there are {} resident buffers, which is the limit", limits_.buffers);
  entry->serial = next_serial_++;
  entries_.emplace(handle, entry);
  return make_info(handle, entry->current);
}

bool Store::expired(const std::shared_ptr<Entry>& entry) const {
  return limits_.idle && entry.use_count() == 1 && now_() - entry->last_use.load() > *limits_.idle;
}

void Store::throw_not_found() const {
  throw_error(Cause::kNotFound, "no resident buffer has this handle: it was released{}, or is not from here",
              limits_.idle ? fmt::format(", expired after {:g} s without use", limits_.idle->count()) : "");
}

void Store::check_owner_starts_with(const std::string& handle, std::string_view start) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end() || !found->second->current.owner.starts_with(start)) throw_not_found();
}

const std::shared_ptr<Store::Entry>& Store::touch_entry(const std::string& handle) {
  const auto found = entries_.find(handle);
  if (found == entries_.end() || expired(found->second)) throw_not_found();
  found->second->last_use = now_();
  return found->second;
}

Store::BufferSnapshot Store::find(const std::string& handle) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Entry>& entry = touch_entry(handle);
  BufferSnapshot found = entry->current;
  found.contents = {found.contents.get(), [entry, contents = found.contents, now = now_](
                                              const BufferData* /*same*/) { entry->last_use = now(); }};
  return found;
}

BufferInfo Store::describe(const std::string& handle) {
  const std::scoped_lock lock(mutex_);
  return make_info(handle, touch_entry(handle)->current);
}

void Store::release(const std::string& handle) {
  std::shared_ptr<Entry> released;  // Its memory is freed after the lock.
  const std::scoped_lock lock(mutex_);
  released = touch_entry(handle);
  entries_.erase(handle);
}

BufferInfo Store::replace(const std::string& handle, std::uint64_t version, BufferData contents) {
  std::shared_ptr<const BufferData> other = std::make_shared<BufferData>(std::move(contents));
  const std::scoped_lock lock(mutex_);
  BufferSnapshot& current = touch_entry(handle)->current;
  check_version(current.version, version);
  current.contents.swap(other);
  ++current.version;
  return make_info(handle, current);
}

std::vector<BufferInfo> Store::list(const std::string& owner) {
  std::map<std::uint64_t, BufferInfo> by_age;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [handle, entry] : entries_) {
      if (entry->current.owner == owner && !expired(entry))
        by_age.emplace(entry->serial, make_info(handle, entry->current));
    }
  }
  std::vector<BufferInfo> all;
  for (auto& [serial, info] : by_age) all.push_back(std::move(info));
  return all;
}

void Store::remove_expired_buffers() {
  std::vector<std::shared_ptr<Entry>> removed;  // Their memory is freed after the lock.
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& named) {
    if (!expired(named.second)) return false;
    removed.push_back(named.second);
    return true;
  });
}

}  // namespace vexform
