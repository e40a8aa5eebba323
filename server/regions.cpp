#include "vexform/server/regions.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "vexform/core/error.h"
#include "vexform/core/process.h"

namespace vexform::server {
namespace {

// Touching a page that a file lacks raises SIGBUS. So the file must be unable to shrink, and must not be
// of huge pages, where a punched hole may have no page to fill it.
void check_cannot_fault(const FileDescriptor& file, std::uint64_t size) {
  if (!file) throw_error(Cause::kBadArgument, "no descriptor came with the request");
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct statfs system{};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstatfs(file.get(), &system) != 0 ||
      system.f_type != TMPFS_MAGIC) {
    throw_error(Cause::kBadArgument,
                "the descriptor must be a memfd of ordinary pages, sealed with F_SEAL_SHRINK");
  }
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || size == 0 || std::cmp_greater(size, status.st_size))
    throw_error(Cause::kBadArgument, "size: {} is not between 1 and the memfd's {} bytes", size,
                status.st_size);
}

}  // namespace

void SharedBytes::check_holds(std::uint64_t size) const {
  if (bytes.size() != size)
    throw_error(Cause::kBadArgument, "size: it is {}, and the records take {}", bytes.size(), size);
}

void check_span_size(const v1::SharedSpan& span, std::uint64_t limit) {
  if (span.size() <= limit) return;
  throw_error(Cause::kExhausted,
              "size: {} is over the limit of {} for one message. Stream it in smaller spans", span.size(),
              limit);
}

class Regions::Region {
 public:
  Region(const FileDescriptor& file, std::size_t size, std::atomic<std::uint64_t>& total)
      : mapping(file, size), total_(total) {
    total_ += size;
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { total_ -= mapping.bytes().size(); }

  Memory pin_for(LocalEngine& engine) {
    const std::scoped_lock lock(mutex_);
    try {
      if (!pin_ && pinnable_) pin_ = engine.pin(mapping.bytes());
    } catch (const Error& error) {
      pinnable_ = false;
      spdlog::warn("a shared region will be copied through staging: {}", error.what());
    }
    return pin_ ? Memory::kPinned : Memory::kHost;
  }

  const wire::Mapping mapping;

 private:
  std::atomic<std::uint64_t>& total_;
  std::mutex mutex_;
  std::shared_ptr<void> pin_;
  bool pinnable_ = true;
};

std::string Regions::add(const FileDescriptor& file, std::uint64_t size) {
  check_cannot_fault(file, size);
  const std::scoped_lock lock(mutex_);
  if (size > most_bytes_ - bytes_ || regions_.size() == kMostRegions) {
    throw_error(Cause::kExhausted,
                "no room for {} more bytes: {} regions hold {}, and the limits are {} and {}", size,
                regions_.size(), bytes_.load(), kMostRegions, most_bytes_);
  }
  return regions_.emplace(random_token(), std::make_shared<Region>(file, size, bytes_)).first->first;
}

std::function<void()> Regions::populating(const std::string& token) {
  return [wanted = std::weak_ptr(named(token))] {
    if (const auto region = wanted.lock()) region->mapping.populate();
  };
}

void Regions::remove(const std::string& token) {
  std::unique_lock lock(mutex_);
  const auto removed = regions_.extract(token);
  lock.unlock();  // Unmapping can take long.
}

SharedBytes Regions::find(const v1::SharedSpan& span, LocalEngine& engine) {
  const std::shared_ptr<Region> region = named(span.region());
  const std::span<std::byte> all = region->mapping.bytes();
  if (span.offset() > all.size() || span.size() > all.size() - span.offset()) {
    throw_error(Cause::kBadArgument, "{} bytes from offset {} do not lie within the region's {}", span.size(),
                span.offset(), all.size());
  }
  return {region, all.subspan(span.offset(), span.size()), region->pin_for(engine)};
}

std::shared_ptr<Regions::Region> Regions::named(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  const auto found = regions_.find(token);
  if (found == regions_.end()) throw_error(Cause::kNotFound, "the region is unknown, or was released");
  return found->second;
}

}  // namespace vexform::server
