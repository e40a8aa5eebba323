#include "vexform/client/formats/side_files.h"

#include <algorithm>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

namespace fs = std::filesystem;

using Reader = SideFiles::Reader;

// Calls `visit(offset, bytes)` for each block, until it returns false.
bool all_blocks(std::uint64_t size, const Reader& read,
                const std::function<bool(std::uint64_t, std::span<const std::byte>)>& visit) {
  std::vector<std::byte> block(std::min<std::uint64_t>(size, 256 << 10));
  for (std::uint64_t offset = 0; offset < size; offset += block.size()) {
    const auto part = std::span(block).first(std::min<std::uint64_t>(block.size(), size - offset));
    read(offset, part);
    if (!visit(offset, part)) return false;
  }
  return true;
}

bool holds(const fs::path& path, std::uint64_t size, const Reader& read) {
  if (!stamp_of(path) || stamp_of(path).size != size) return false;
  const InputFile file(path);
  std::vector<std::byte> found;
  return all_blocks(size, read, [&](std::uint64_t offset, std::span<const std::byte> expected) {
    found.resize(expected.size());
    file.read(offset, found);
    return std::ranges::equal(found, expected);
  });
}

// Whether a file's start has that name as a word, plain or as in a URL.
bool mentions(const fs::path& file, const fs::path& name) {
  if (!stamp_of(file)) return false;
  const std::string text = InputFile(file).head(16 << 20);
  for (const std::string& word : {name.filename().string(), percent_encoded(name.filename().string())}) {
    for (std::size_t at = text.find(word, 1); at != std::string::npos; at = text.find(word, at + 1)) {
      if (std::string_view(" \t\"/\\").contains(text[at - 1])) return true;
    }
  }
  return false;
}

// Remembers large copies that were found to be true, since a thousand models can share one texture.
bool is_copy(const fs::path& target, const InputFile& source, const Reader& read) {
  static std::mutex mutex;
  static std::set<std::tuple<fs::path, Stamp, fs::path, Stamp>> known;
  const std::tuple pair(target, stamp_of(target).strict(), source.path(), source.stamp().strict());
  std::unique_lock lock(mutex);
  if (known.contains(pair)) return true;
  lock.unlock();
  if (!holds(target, source.size(), read)) return false;
  lock.lock();
  if (known.size() >= 4096) known.clear();
  if (source.size() >= 64 << 10) known.insert(pair);
  return true;
}

}  // namespace

bool lies_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

bool is_hidden(const fs::path& relative_path) {
  return std::ranges::any_of(relative_path, [](const fs::path& part) {
    return part.native().starts_with('.') && part != "." && part != "..";
  });
}

SideFiles::SideFiles(const Path& input, Path output, const OutputFile& output_file, std::size_t reach,
                     Existing existing, FileUsageCallback get_usage, SharedLibraries* shared_libraries)
    : from_(input.parent_path()),
      output_(std::move(output)),
      root_(from_),
      reach_(reach),
      moves_(from_ != output_.parent_path()),
      existing_(existing),
      output_file_(output_file),
      get_usage_(get_usage ? std::move(get_usage) : [](const Path&) { return FileUsage::kUnknown; }),
      shared_libraries_(shared_libraries) {
  for (std::size_t level = 0; level < reach; ++level) root_ = root_.parent_path();
}

SideFiles::SideFiles(const SideFiles& model, const Path& name, std::size_t reach, FileUsageCallback get_usage)
    : SideFiles((model.from_ / name).lexically_normal(), model.target_for(name), model.output_file_, reach,
                model.existing_, std::move(get_usage), nullptr) {}

void SideFiles::add_shared_library(const Path& name) {
  const std::scoped_lock lock(mutex_);
  shared_library_paths_.insert((from_ / name).lexically_normal());
}

bool SideFiles::can_bring(const Path& name) const {
  const Path normal = name.lexically_normal();
  std::error_code error;
  if (!name.is_relative() || std::cmp_greater(std::ranges::count(normal, ".."), reach_) || is_hidden(normal))
    return false;
  const Path resolved = fs::canonical(from_ / normal, error);
  return lies_within(resolved, root_) && !is_hidden(resolved.lexically_relative(root_)) && stamp_of(resolved);
}

fs::path SideFiles::target_for(const Path& name) const {
  return (output_.parent_path() / name).lexically_normal();
}

bool SideFiles::is_free(const Path& name) const {
  const FileUsage usage = get_usage_(target_for(name));
  return usage != FileUsage::kSameSource && can_replace(name, {}, usage);
}

bool SideFiles::can_replace(const Path& name, const Path& named_by, FileUsage usage) const {
  const Path target = target_for(name);
  if (written_.contains(target) || read_.contains(target) || usage == FileUsage::kReserved) return false;
  if (!stamp_of(target) || usage != FileUsage::kUnknown) return true;
  return existing_ == Existing::kReplace && (named_by.empty() ? mentions(output_file_.target(), name)
                                                              : mentions(output_file_.target(), named_by) &&
                                                                    mentions(target_for(named_by), name));
}

void SideFiles::bring(const Path& name, const Path& named_by) {
  depend_on(name);
  const Path target = target_for(name);
  const std::scoped_lock lock(mutex_);
  if (!moves_ || written_.contains(target)) return;
  const InputFile source((from_ / name).lexically_normal());
  const Reader read = [&](std::uint64_t offset, std::span<std::byte> to) { source.read(offset, to); };
  if (!is_copy(target, source, read)) {
    put(name, named_by, source.size(), source.stamp().mode, read);
    return;
  }
  written_[target] = stamp_of(target);
}

void SideFiles::make(const Path& name, std::span<const std::byte> bytes, const Path& source_name) {
  const Path target = target_for(name);
  const std::scoped_lock lock(mutex_);
  const Reader read = [&](std::uint64_t offset, std::span<std::byte> to) {
    std::ranges::copy(bytes.subspan(offset, to.size()), to.begin());
  };
  if (written_.contains(target)) return;
  if (!holds(target, bytes.size(), read)) {
    put(name, {}, bytes.size(), stamp_of(from_ / source_name).mode, read);
    return;
  }
  written_[target] = stamp_of(target);
}

void SideFiles::put(const Path& name, const Path& named_by, std::uint64_t size, mode_t mode,
                    const Reader& read) {
  const Path target = target_for(name);
  const FileUsage usage = get_usage_(target);
  if (!can_replace(name, named_by, usage)) {
    written_[target] = stamp_of(target);
    if (holds(target, size, read)) return;  // Another model of a batch has just brought it.
    if (usage == FileUsage::kReserved) {
      throw_error(Cause::kSystem,
                  "the side file {} would replace an input, or a file that an output from another input "
                  "directory uses",
                  replace_control_characters(target.string()));
    }
    throw_error(
        Cause::kSystem,
        "{} exists, and differs from the side file of that name. --force replaces it only along with an "
        "output that uses it; else remove it, or write to another folder",
        replace_control_characters(target.string()));
  }
  ensure_directory_exists(target.parent_path(), (from_ / name).lexically_normal().parent_path());
  OutputFile& file = files_.emplace_back(target, Existing::kReplace, mode, &output_file_);
  all_blocks(size, read, [&](std::uint64_t offset, std::span<const std::byte> bytes) {
    file.write(offset, bytes);
    return true;
  });
  written_[target] = file.seal();
}

void SideFiles::depend_on(const Path& name) {
  const Path path = (from_ / name).lexically_normal();
  const std::scoped_lock lock(mutex_);
  read_.try_emplace(path, stamp_of(path).strict());
}

void SideFiles::check_unchanged() const {
  for (const auto& [path, stamp] : read_) {
    if (stamp_of(path).strict() != stamp) throw_file_changed(path);
  }
}

// In a batch, another model that names the same file may have been quicker.
void SideFiles::commit() {
  for (OutputFile& file : files_) {
    try {
      file.commit();
    } catch (const Error&) {
      const InputFile ours(file.temporary());
      if (!holds(file.target(), ours.size(), [&](std::uint64_t offset, auto to) { ours.read(offset, to); }))
        throw;
    }
  }
}

}  // namespace vexform::formats
