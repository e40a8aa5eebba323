#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "vexform/core/file_descriptor.h"

namespace vexform::formats {

/// What tells one version of a file from another. The default stands for no regular file.
struct Stamp {
  std::uint64_t size = 0;
  std::int64_t nanoseconds = -1;  ///< When it was last written.

  std::int64_t changed =
      -1;                   ///< When it was last written or renamed, which no program can set. Not compared.
  std::uint64_t inode = 0;  ///< Not compared.
  mode_t mode = 0;          ///< The permission bits. Not compared.

  /// Whether both are of one file, and nothing has modified it in between.
  [[nodiscard]] bool is_same_version(const Stamp& other) const {
    return *this == other && changed == other.changed && inode == other.inode;
  }

  /// With that time, for an input: an archive can give different files one size and one time of writing.
  [[nodiscard]] Stamp strict() const { return {size, changed, changed}; }

  explicit operator bool() const { return *this != Stamp(); }
  bool operator==(const Stamp& other) const { return size == other.size && nanoseconds == other.nanoseconds; }
  std::strong_ordering operator<=>(const Stamp& other) const {
    return std::pair(size, nanoseconds) <=> std::pair(other.size, other.nanoseconds);
  }
};

Stamp stamp_of(const std::filesystem::path& path);
Stamp stamp_of(const FileDescriptor& file);

/// Throws the error for a file that something else has modified or replaced during an operation.
[[noreturn]] void throw_file_changed(const std::filesystem::path& path);

/// Returns the creation time of a file or directory in nanoseconds, or 0 if the file system does not record
/// it.
std::int64_t get_birth_time(const std::filesystem::path& path);

/// A regular file that any number of threads read at once.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return stamp_.size; }

  /// As it was when it was opened.
  [[nodiscard]] const Stamp& stamp() const { return stamp_; }

  /// Throws unless the path still names this file, as it was when it was opened.
  void check_unchanged() const;

  /// Fills `to`, which must lie within the file.
  void read(std::uint64_t offset, std::span<std::byte> to) const;

  /// The first `size` bytes, or all if there are fewer.
  [[nodiscard]] std::string head(std::size_t size) const;

  /// The number of the line that holds byte `offset`, from 1. It reads that far, so it is for errors.
  [[nodiscard]] std::uint64_t line_at(std::uint64_t offset, char line_end) const;

 private:
  std::filesystem::path path_;
  FileDescriptor descriptor_;
  Stamp stamp_;
};

}  // namespace vexform::formats
