#include "vexform/client/batch/listing.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

#include "vexform/client/formats/document.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

namespace fs = std::filesystem;

// ** stands for any folders, or none.
bool matches(std::string pattern, const fs::path& name) {
  if (pattern.ends_with('/')) pattern.pop_back();
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  if (!pattern.contains('/')) return fnmatch(pattern.c_str(), name.filename().c_str(), FNM_CASEFOLD) == 0;
  const std::size_t any = pattern.find("**");
  if (fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD | (any == std::string::npos ? FNM_PATHNAME : 0)) ==
      0)
    return true;
  return any != std::string::npos && pattern.substr(any, 3) == "**/" && matches(pattern.erase(any, 3), name);
}

// A pattern that names a folder stands for all in it.
bool matches_any(const std::vector<std::string>& patterns, fs::path name) {
  for (; !patterns.empty() && name.has_relative_path(); name = name.parent_path()) {
    if (std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, name); }))
      return true;
  }
  return false;
}

// These are copied with the models that name them.
bool is_side_file_extension(std::string_view extension) {
  return std::ranges::contains(split(".mtl .png .jpg .jpeg .tga .bmp .tif .tiff .webp .ktx2 .dds", " "),
                               extension);
}

void list_below(const fs::path& folder, const fs::path& name, const fs::path& avoided, const Globs& globs,
                std::vector<Entry>& entries, std::map<std::string, std::size_t>& skipped_counts,
                std::vector<std::string>& notes) {
  std::error_code error;
  for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator();
       item.increment(error)) {
    const fs::path below = name / item->path().filename();
    if (below.filename().native().starts_with('.') || item->path() == avoided ||
        matches_any(globs.exclude, below))
      continue;
    if (std::error_code gone; item->is_directory(gone)) {
      item->is_symlink(gone)
          ? notes.push_back(fmt::format("{} is a link to a folder, and was left out",
                                        replace_control_characters(below.string())))
          : list_below(item->path(), below, avoided, globs, entries, skipped_counts, notes);
    } else if (formats::can_open(below) && is_chosen(below, globs)) {
      entries.push_back({below.string(), formats::stamp_of(item->path()).size});
    } else if (is_chosen(below, globs) && below != kReportName &&
               !is_side_file_extension(formats::extension_of(below))) {
      ++skipped_counts[formats::extension_of(below)];
    }
  }
  if (!error) return;
  const std::string message =
      fmt::format("cannot list {}: {}", replace_control_characters(folder.string()), error.message());
  if (name.empty()) throw Error(Cause::kSystem, message);
  entries.push_back({.name = name.string(), .error = message});
}

// Some extensions are those of other things too. A table that --include asks for is taken for one regardless.
void drop_impostors(const fs::path& folder, const Globs& globs, std::vector<Entry>& entries,
                    std::vector<std::string>& notes) {
  std::set<fs::path> buffers;
  if (std::ranges::any_of(entries, formats::may_be_side_file, &Entry::name)) {
    for (const Entry& entry : entries) buffers.merge(formats::files_named_in(folder / entry.name));
  }
  std::size_t others = 0;
  std::string first;
  std::erase_if(entries, [&](const Entry& entry) {
    if (formats::may_be_side_file(entry.name)) return buffers.contains(folder / entry.name);
    const bool other = globs.include.empty() && !formats::looks_like_geometry(folder / entry.name);
    if (other && others++ == 0) first = entry.name;
    return other;
  });
  if (others > 0)
    notes.push_back(fmt::format("{} text files, such as {}, do not look like points and were left out",
                                others, replace_control_characters(first)));
}

}  // namespace

bool is_chosen(const fs::path& name, const Globs& globs) {
  return (globs.include.empty() || matches_any(globs.include, name)) && !matches_any(globs.exclude, name);
}

std::vector<Entry> list_inputs(const fs::path& folder, const fs::path& avoided, const Globs& globs,
                               std::vector<std::string>& notes) {
  std::vector<Entry> entries;
  std::map<std::string, std::size_t> skipped_counts;
  list_below(folder, {}, avoided, globs, entries, skipped_counts, notes);
  std::vector<std::string> skipped;
  for (const auto& [extension, count] : skipped_counts | std::views::take(20))
    skipped.push_back(fmt::format(
        "{} {}", count, extension.empty() ? "with no extension" : replace_control_characters(extension)));
  if (!skipped.empty())
    notes.push_back(fmt::format("files of unknown formats were skipped: {}", fmt::join(skipped, ", ")));
  drop_impostors(folder, globs, entries, notes);
  std::ranges::sort(
      entries, [](const Entry& a, const Entry& b) { return strverscmp(a.name.c_str(), b.name.c_str()) < 0; });
  return entries;
}

}  // namespace vexform::batch
