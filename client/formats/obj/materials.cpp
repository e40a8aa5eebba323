#include "vexform/client/formats/obj/materials.h"

#include <fmt/format.h>

#include <algorithm>

#include "vexform/client/formats/text/words.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::obj {
namespace {

constexpr std::uint64_t kMaxLibraryBytes = 256 << 20;
constexpr std::size_t kMaxNameBytes = 4096;

// Files from Windows have backslashes, and some writers quote a name.
std::filesystem::path path_of(std::string_view name) {
  if (name.size() > 2 && name.front() == '"' && name.back() == '"') name = name.substr(1, name.size() - 2);
  std::string text(name);
  std::ranges::replace(text, '\\', '/');
  return text;
}

bool names_a_texture(std::string_view keyword) {
  constexpr auto kOthers = std::to_array<std::string_view>({"bump", "disp", "decal", "refl", "norm"});
  return (keyword.starts_with("map_") && keyword != "map_aat") || std::ranges::contains(kOthers, keyword);
}

// Calls `visit` with the arguments of each statement that names a texture.
void for_each_texture(std::string& text, const std::function<void(const Word&)>& visit) {
  for (Words words(text, {'\n', '#', true}); words.start_line(); words.skip_line()) {
    if (*words.position() != '\\' && names_a_texture(lower_case(view(words.next())))) visit(words.rest());
  }
}

std::string listed(const std::set<std::string>& names) {
  std::vector<std::string> first;
  for (auto name = names.begin(); name != names.end() && first.size() < 3; ++name)
    first.push_back(quote(*name));
  return fmt::format("{}{}", fmt::join(first, ", "),
                     names.size() > 3 ? fmt::format(" and {} more", names.size() - 3) : "");
}

}  // namespace

// It is one name that may hold spaces, or else several.
std::string Materials::bring(std::string_view names) {
  const std::scoped_lock lock(mutex_);
  const auto [done, is_new] = done_.try_emplace(std::string(names), names);
  if (!is_new || names.empty() || names.size() > kMaxNameBytes) return done->second;
  const std::vector<std::string_view> words = split(names, " \t");
  if (exists(path_of(names)) || std::ranges::none_of(words, [&](auto word) { return exists(path_of(word)); }))
    return done->second = bring_library(names);
  std::vector<std::string> linked;
  for (const std::string_view word : words) linked.push_back(bring_library(word));
  if (!std::ranges::equal(linked, words)) done->second = fmt::format("{}", fmt::join(linked, " "));
  return done->second;
}

std::string Materials::bring_library(std::string_view name) {
  const Path path = path_of(name);
  if (!exists(path)) missing_.emplace(name);
  if (!exists(path)) return std::string(name);
  if (!files_.can_bring(path)) return link_to(path, {}, name);
  SharedLibraries* shared = files_.shared_libraries();
  const UncopiedTextures* uncopied = shared != nullptr ? shared->find(files_, path) : nullptr;
  if (uncopied != nullptr && use_shared_library(path, *uncopied)) return std::string(name);
  const InputFile file(files_.input_folder() / path);
  if (file.size() > kMaxLibraryBytes)
    throw_error(Cause::kBadData, "the library {} is over {} bytes long", quote(name), kMaxLibraryBytes);
  std::string text = file.head(file.size());
  std::size_t texture_count = 0;
  for_each_texture(text, [&](const Word& /*arguments*/) { ++texture_count; });
  if (shared != nullptr && texture_count >= SharedLibraries::kMinTextureCount) {
    const auto copy = [&](SideFiles& files) {
      Materials materials(files);
      files.depend_on(path.filename());
      materials.copy_library(path.filename(), text);
      return UncopiedTextures{materials.missing_, materials.linked_};
    };
    if (use_shared_library(path, shared->copy_once(files_, path, copy))) return std::string(name);
  }
  copy_library(path, std::move(text));
  return std::string(name);
}

// A texture that is not beside the library may be beside this model, so then the shared copy is not enough.
bool Materials::use_shared_library(const Path& path, const UncopiedTextures& uncopied) {
  if (!uncopied.missing.empty() && path.lexically_normal().has_parent_path()) return false;
  files_.add_shared_library(path);
  missing_.insert_range(uncopied.missing);
  linked_.insert_range(uncopied.linked);
  return true;
}

void Materials::copy_library(const Path& path, std::string text) {
  std::string relinked;
  const char* copied = text.data();
  for_each_texture(text, [&](const Word& arguments) {
    relinked.append(copied, static_cast<const char*>(arguments.data()))
        .append(bring_texture(view(arguments), path));
    copied = arguments.data() + arguments.size();
  });
  relinked.append(copied, std::as_const(text).data() + text.size());
  relinked == text ? files_.bring(path) : files_.make(path, std::as_bytes(std::span(relinked)), path);
}

// Options come first, and the name may hold spaces, so it is the longest ending that names a file. Readers
// look beside the library, or beside the model.
std::string Materials::bring_texture(std::string_view arguments, const Path& library) {
  const Path folder = library.parent_path();
  if (arguments.empty() || arguments.size() > kMaxNameBytes) return std::string(arguments);
  const std::vector<std::string_view> words = split(arguments, " \t");
  for (const std::string_view word : words) {
    const std::size_t start = word.data() - arguments.data();
    for (const Path& base : {folder, Path()}) {
      const Path path = base / path_of(arguments.substr(start));
      if (!stamp_of(files_.input_folder() / path)) continue;
      if (!files_.can_bring(path))
        return std::string(arguments.substr(0, start)) + link_to(path, base, arguments.substr(start));
      files_.bring(path, library);
      return std::string(arguments);
    }
  }
  files_.depend_on(folder / path_of(words.back()));
  missing_.emplace(words.back());
  return std::string(arguments);
}

bool Materials::exists(const Path& name) {
  files_.depend_on(name);
  return static_cast<bool>(stamp_of(files_.input_folder() / name));
}

// `folder` is where the name is looked up from, relative to the model.
std::string Materials::link_to(const Path& name, const Path& folder, std::string_view typed) {
  const Path original = (files_.input_folder() / name).lexically_normal();
  const Path from = (files_.output().parent_path() / folder).lexically_normal();
  if ((from / path_of(typed)).lexically_normal() == original) return std::string(typed);
  linked_.emplace(typed);
  return original.lexically_relative(from).string();
}

std::vector<std::string> Materials::notes() const {
  std::vector<std::string> notes;
  if (!missing_.empty())
    notes.push_back(fmt::format("it names files that are not there: {}", listed(missing_)));
  if (!linked_.empty())
    notes.push_back(
        fmt::format("files that are hidden or outside its folder were not copied, and the output names them "
                    "where they are: {}",
                    listed(linked_)));
  return notes;
}

}  // namespace vexform::formats::obj
