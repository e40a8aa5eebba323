#pragma once

#include "vexform/client/formats/input_file.h"

namespace vexform::formats {

enum class Existing : std::uint8_t { kRefuse, kReplace };

/// Creates `directory` and its missing parents. Each gets no more permissions for group and others than its
/// counterpart in `source_directory`, up to `level_count` levels.
void ensure_directory_exists(const std::filesystem::path& directory,
                             const std::filesystem::path& source_directory,
                             std::size_t level_count = SIZE_MAX);

/// Returns the mode for a new file, such as an image, that reveals the content of `source`.
inline mode_t get_derived_file_mode(const std::filesystem::path& source) {
  return (stamp_of(source).mode & 0666) | 0600;
}

/// Removes the temporary files below `directory` whose process has died.
void remove_abandoned_temporary_files(const std::filesystem::path& directory);

/// A file that appears whole or not at all. It is written beside its target, under a hidden name,
/// and is removed unless it is committed.
class OutputFile {
 public:
  /// Throws at once if the target exists and may not be replaced. A new file gets `mode`, less the umask. A
  /// replaced one keeps its owner, group and permissions.
  ///
  /// The temporary file is locked, which shows that its process is alive. One that has an `owner` relies on
  /// the owner's lock instead, and so holds no descriptor once it is sealed.
  OutputFile(const std::filesystem::path& target, Existing existing, mode_t mode = 0666,
             const OutputFile* owner = nullptr);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Any number of threads may write at once.
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

  /// Empties the file, to write it again.
  void restart() const;

  /// Ends the writing, and gives the stamp that the file will have. If it is to replace a file, it is then on
  /// the disk.
  Stamp seal();

  /// Throws if the file to be replaced has changed since the constructor. Otherwise no other OutputFile
  /// replaces it until this one is committed or destroyed.
  void lock_target();

  /// Seals the file and locks its target if need be, and renames it. Returns false if the directory could not
  /// be synced afterwards. That is not an error, because the target has been replaced.
  bool commit();

  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::string lock_token_;
  FileDescriptor descriptor_;
  FileDescriptor temporary_lock_;
  FileDescriptor target_lock_;
  Stamp replaced_;  // The default if the target is new.
};

}  // namespace vexform::formats
