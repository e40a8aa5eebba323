#include "vexform/client/formats/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <map>
#include <thread>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

[[noreturn]] void refuse_existing(const std::filesystem::path& target) {
  throw_error(Cause::kSystem, "{} exists; pass --force to replace it",
              replace_control_characters(target.string()));
}

// NFS has no RENAME_NOREPLACE, and FAT has no links.
bool rename_without_replacing(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  return errno == EINVAL && link(from.c_str(), to.c_str()) == 0 && unlink(from.c_str()) == 0;
}

constexpr std::string_view kTemporaryPrefix = ".vexform-";
constexpr std::size_t kTokenLength = 16;

FileDescriptor open_to_lock(const std::filesystem::path& path) {
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
}

// Only root can change an owner, and some file systems have no modes, so none of this is an error. A group
// that differs from the original gets only what others had.
void copy_access_rights(const std::filesystem::path& original, const struct stat& status,
                        const FileDescriptor& file) {
  constexpr const char* kAclName = "system.posix_acl_access";
  const bool same_group =
      fchown(file.get(), status.st_uid, status.st_gid) == 0 || fchown(file.get(), -1, status.st_gid) == 0;
  std::array<char, 4096> acl;
  const ssize_t acl_size = getxattr(original.c_str(), kAclName, acl.data(), acl.size());
  acl_size > 0 ? fsetxattr(file.get(), kAclName, acl.data(), acl_size, 0)
               : fremovexattr(file.get(), kAclName);
  fchmod(file.get(), status.st_mode & (same_group ? 0777 : 0707 | ((status.st_mode & 07) << 3)));
}

}  // namespace

void ensure_directory_exists(const std::filesystem::path& directory,
                             const std::filesystem::path& source_directory, std::size_t level_count) {
  struct stat status{};
  if (stat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return;
  if (directory.has_relative_path() && directory.has_parent_path())
    ensure_directory_exists(directory.parent_path(), source_directory.parent_path(),
                            level_count > 0 ? level_count - 1 : 0);
  const mode_t mode =
      level_count > 0 && stat(source_directory.c_str(), &status) == 0 ? (status.st_mode & 0777) | 0700 : 0777;
  if (mkdir(directory.c_str(), mode) != 0 && (errno != EEXIST || !std::filesystem::is_directory(directory)))
    throw_errno_error("create the directory", directory);
}

void remove_abandoned_temporary_files(const std::filesystem::path& directory) {
  namespace fs = std::filesystem;
  std::map<std::string, std::vector<fs::path>> paths_by_token;
  std::error_code error;
  for (fs::recursive_directory_iterator item(directory, fs::directory_options::skip_permission_denied, error);
       !error && item != fs::recursive_directory_iterator(); item.increment(error)) {
    const std::string name = item->path().filename();
    if (name.starts_with(kTemporaryPrefix) && name.ends_with(".part"))
      paths_by_token[name.substr(kTemporaryPrefix.size(), kTokenLength)].push_back(item->path());
  }
  const auto may_be_live = [](const fs::path& path) {
    const FileDescriptor file = open_to_lock(path);
    return !file || (flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK);
  };
  for (const auto& [token, paths] : paths_by_token) {
    if (std::ranges::any_of(paths, may_be_live)) continue;
    for (const fs::path& path : paths) unlink(path.c_str());
  }
}

OutputFile::OutputFile(const std::filesystem::path& target, Existing existing, mode_t mode,
                       const OutputFile* owner)
    : target_(target),
      lock_token_(owner != nullptr ? owner->lock_token_ : random_token().substr(0, kTokenLength)) {
  struct stat old{};
  if (lstat(target.c_str(), &old) == 0) {
    replaced_ = stamp_of(target);
    if (!replaced_ || stat(target.c_str(), &old) != 0)
      throw_error(Cause::kSystem, "{} exists, and is not a regular file",
                  replace_control_characters(target.string()));
    if (existing == Existing::kRefuse) refuse_existing(target);
    target_ = std::filesystem::canonical(target);  // A link stays a link.
  }
  const auto temporary = target_.parent_path() / fmt::format("{}{}{:.16}.part", kTemporaryPrefix, lock_token_,
                                                             owner != nullptr ? random_token() : "");
  descriptor_ = FileDescriptor(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaced_ ? 0600 : mode));
  if (!descriptor_) throw_errno_error("create", target);
  temporary_ = temporary;
  if (owner == nullptr && flock(descriptor_.get(), LOCK_EX) == 0)
    temporary_lock_ = FileDescriptor(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0));  // It outlives `seal`.
  if (replaced_) copy_access_rights(target_, old, descriptor_);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) throw_errno_error("write", target_);
    offset += put;
    bytes = bytes.subspan(put);
  }
}

void OutputFile::restart() const {
  if (ftruncate(descriptor_.get(), 0) != 0) throw_errno_error("write", target_);
}

Stamp OutputFile::seal() {
  if (replaced_ && fsync(descriptor_.get()) != 0) throw_errno_error("write", target_);
  if (close(descriptor_.release()) != 0) throw_errno_error("write", target_);
  return stamp_of(temporary_);  // NFS sets the time on closing.
}

// Another OutputFile holds the lock only for a rename. A longer lock is some other program's, such as
// flock(1) around this one, and is ignored.
void OutputFile::lock_target() {
  if (!replaced_ || target_lock_) return;
  target_lock_ = open_to_lock(target_);
  for (int attempt = 0;
       attempt < 1000 && flock(target_lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (!stamp_of(target_).is_same_version(replaced_)) throw_file_changed(target_);
}

bool OutputFile::commit() {
  if (descriptor_) seal();
  lock_target();
  if (replaced_ ? std::rename(temporary_.c_str(), target_.c_str()) != 0
                : !rename_without_replacing(temporary_, target_)) {
    if (errno == EEXIST) refuse_existing(target_);
    throw_errno_error("create", target_);
  }
  temporary_.clear();
  temporary_lock_ = FileDescriptor();
  target_lock_ = FileDescriptor();
  if (!replaced_) return true;
  const FileDescriptor directory(open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return directory && fsync(directory.get()) == 0;
}

}  // namespace vexform::formats
