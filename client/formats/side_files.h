#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "vexform/client/formats/output_file.h"

namespace vexform::formats {

/// Whether `path` is `folder` or lies below it, going by their names alone.
bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Whether the name of the file, or of a directory in the path, starts with a dot.
bool is_hidden(const std::filesystem::path& relative_path);

/// Which outputs use an existing file.
enum class FileUsage : std::uint8_t {
  kUnknown,
  kThisOutput,  ///< Only the output that is being written.
  kSameSource,  ///< Other outputs too, which were made from the same input directory.
  kReserved,    ///< An input, or an output that was made from another directory.
};

using FileUsageCallback = std::function<FileUsage(const std::filesystem::path&)>;

class SharedLibraries;

/// The files that a model names, such as materials, textures and buffers, on their way to beside its output.
/// They are written at once, and appear on `commit`. Any threads may call it at once.
class SideFiles {
 public:
  using Path = std::filesystem::path;
  using Reader = std::function<void(std::uint64_t offset, std::span<std::byte> to)>;

  /// The directories of `input` and `output` are canonical.
  /// Files may come from `reach` folders above the input's. One that differs is replaced only if
  /// `get_usage` allows it, or if it belongs to an output that may itself be replaced.
  SideFiles(const Path& input, Path output, const OutputFile& output_file, std::size_t reach,
            Existing existing, FileUsageCallback get_usage, SharedLibraries* shared_libraries);

  /// For the files of the library `name` of `model`, by names that are relative to the library's folder.
  SideFiles(const SideFiles& model, const Path& name, std::size_t reach, FileUsageCallback get_usage);

  /// Null outside a batch.
  [[nodiscard]] SharedLibraries* shared_libraries() const { return shared_libraries_; }

  /// Says that the output uses a library that SharedLibraries has copied.
  void add_shared_library(const Path& name);
  [[nodiscard]] const std::set<Path>& shared_library_paths() const { return shared_library_paths_; }

  [[nodiscard]] const Path& input_folder() const { return from_; }
  [[nodiscard]] const Path& output() const { return output_; }

  /// Whether the output's folder is not the input's.
  [[nodiscard]] bool moves() const { return moves_; }

  /// Whether a name, relative to the input's folder, leads to a file within reach, links followed, and is not
  /// hidden.
  [[nodiscard]] bool can_bring(const Path& name) const;

  /// Copies that file, unless the same is there already. `named_by` is the side file that names it, if one
  /// does.
  void bring(const Path& name, const Path& named_by = {});

  /// Writes a new file, by a name that is relative to the output's folder. It gets the permissions of the
  /// side file `source_name`.
  void make(const Path& name, std::span<const std::byte> bytes, const Path& source_name);

  /// Whether a file that belongs to this output alone can have that name.
  [[nodiscard]] bool is_free(const Path& name) const;

  /// Says that the output depends on that file, or on its absence.
  void depend_on(const Path& name);

  [[nodiscard]] const std::map<Path, Stamp>& read() const { return read_; }
  [[nodiscard]] const std::map<Path, Stamp>& written() const { return written_; }

  /// Throws if a file that the output depends on has changed since it was declared.
  void check_unchanged() const;

  void commit();

 private:
  [[nodiscard]] Path target_for(const Path& name) const;
  [[nodiscard]] bool can_replace(const Path& name, const Path& named_by, FileUsage usage) const;
  void put(const Path& name, const Path& named_by, std::uint64_t size, mode_t mode, const Reader& read);

  Path from_;
  Path output_;
  Path root_;
  std::size_t reach_;
  bool moves_;
  Existing existing_;
  const OutputFile& output_file_;
  FileUsageCallback get_usage_;
  SharedLibraries* shared_libraries_;
  std::set<Path> shared_library_paths_;
  std::mutex mutex_;
  std::map<Path, Stamp> read_;
  std::map<Path, Stamp> written_;
  std::deque<OutputFile> files_;
};

}  // namespace vexform::formats
