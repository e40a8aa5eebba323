#include "vexform/client/formats/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

// It may wrap.
std::int64_t nanoseconds_in(const timespec& time) {
  return static_cast<std::int64_t>((static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) + time.tv_nsec);
}

Stamp stamp_in(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return {};
  return {static_cast<std::uint64_t>(status.st_size), nanoseconds_in(status.st_mtim),
          nanoseconds_in(status.st_ctim), status.st_ino, status.st_mode & 0777};
}

}  // namespace

Stamp stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? stamp_in(status) : Stamp();
}

Stamp stamp_of(const FileDescriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 ? stamp_in(status) : Stamp();
}

void throw_file_changed(const std::filesystem::path& path) {
  throw_error(Cause::kConflict,
              "{} was modified by another program during the operation, so nothing was written",
              replace_control_characters(path.string()));
}

std::int64_t get_birth_time(const std::filesystem::path& path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) != 0 || (status.stx_mask & STATX_BTIME) == 0)
    return 0;
  return nanoseconds_in({status.stx_btime.tv_sec, status.stx_btime.tv_nsec});
}

void InputFile::check_unchanged() const {
  if (!stamp_of(path_).is_same_version(stamp_)) throw_file_changed(path_);
}

// O_NONBLOCK, so that a named pipe is refused and not waited for.
InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_.get() < 0) throw_errno_error("open", path_);
  stamp_ = stamp_of(descriptor_);
  if (!stamp_)
    throw_error(Cause::kSystem, "{} is not a regular file", replace_control_characters(path_.string()));
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t got = pread(descriptor_.get(), to.data(), to.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw_errno_error("read", path_);
    if (got == 0) throw_error(Cause::kBadData, "the file shrank to {} bytes while it was being read", offset);
    offset += got;
    to = to.subspan(got);
  }
}

std::string InputFile::head(std::size_t size) const {
  std::string bytes(std::min<std::uint64_t>(size, stamp_.size), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::uint64_t InputFile::line_at(std::uint64_t offset, char line_end) const {
  std::vector<std::byte> block(1 << 20);
  std::uint64_t line = 1;
  for (std::uint64_t start = 0; start < offset; start += block.size()) {
    const auto part = std::span(block).first(std::min<std::uint64_t>(block.size(), offset - start));
    read(start, part);
    line += std::ranges::count(part, static_cast<std::byte>(line_end));
  }
  return line;
}

}  // namespace vexform::formats
