#include "vexform/client/formats/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "vexform/client/formats/gltf/gltf.h"
#include "vexform/client/formats/las/las.h"
#include "vexform/client/formats/npy/npy.h"
#include "vexform/client/formats/obj/obj.h"
#include "vexform/client/formats/off/off.h"
#include "vexform/client/formats/pcd/pcd.h"
#include "vexform/client/formats/ply/ply.h"
#include "vexform/client/formats/raw/raw.h"
#include "vexform/client/formats/stl/stl.h"
#include "vexform/client/formats/target.h"
#include "vexform/client/formats/xyz/xyz.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

struct Format {
  std::string_view extension;
  std::unique_ptr<Document> (*open)(const InputFile&, const ReadOptions&);
  std::unique_ptr<Target> (*make_target)() = nullptr;
  bool takes_columns = false;
  std::string_view same_as;  // The extension of a format from which this is no conversion.

  // For extensions that other things have too.
  bool (*holds_points)(const std::filesystem::path&) = nullptr;
  std::set<std::filesystem::path> (*files_named_in)(const std::filesystem::path&) = nullptr;
  bool may_be_named = false;
};

constexpr auto kFormats = std::to_array<Format>({
    {".ply", ply::open, ply::make_target},
    {".npy", npy::open, npy::make_target, true},
    {".obj", obj::open, obj::make_target},
    {".stl", stl::open, stl::make_target},
    {".off", off::open},
    {.extension = ".gltf", .open = gltf::open, .files_named_in = gltf::files_named_in},
    {.extension = ".glb", .open = gltf::open, .files_named_in = gltf::files_named_in},
    {".las", las::open},
    {.extension = ".laz", .open = las::open, .same_as = ".las"},
    {".pcd", pcd::open},
    {".xyz", xyz::open, xyz::make_target, true},
    {.extension = ".csv", .open = xyz::open, .takes_columns = true, .holds_points = xyz::holds_points},
    {.extension = ".txt", .open = xyz::open, .takes_columns = true, .holds_points = xyz::holds_points},
    {.extension = ".asc", .open = xyz::open, .takes_columns = true, .holds_points = xyz::holds_points},
    {.extension = ".xyzn", .open = xyz::open, .takes_columns = true},
    {.extension = ".xyzrgb", .open = xyz::open, .takes_columns = true},
    {.extension = ".pts", .open = xyz::open, .takes_columns = true},
    {.extension = ".bin", .open = raw::open, .takes_columns = true, .may_be_named = true},
});

const Format* find_format(const std::filesystem::path& path) {
  const auto* format = std::ranges::find(kFormats, extension_of(path), &Format::extension);
  return format != kFormats.end() ? format : nullptr;
}

std::string_view family_of(const Format& format) {
  return format.same_as.empty() ? format.extension : format.same_as;
}

template <class Has>
std::string extensions_with(const Has& has) {
  std::vector<std::string_view> extensions;
  for (const Format& format : kFormats) {
    if (std::invoke(has, format)) extensions.push_back(format.extension);
  }
  return fmt::format("{}", fmt::join(extensions, ", "));
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

bool can_open(const std::filesystem::path& path) { return find_format(path) != nullptr; }

bool needs_conversion(const std::filesystem::path& input, const std::filesystem::path& output) {
  format_extension(input);
  return !can_open(output) || family_of(*find_format(input)) != family_of(*find_format(output));
}

void check_writable(const std::filesystem::path& path) {
  const Format* format = find_format(path);
  const bool has_kin = format != nullptr && std::ranges::count(kFormats, family_of(*format), family_of) > 1;
  if (!has_kin) make_target(path);
}

std::string target_extensions() { return extensions_with(&Format::make_target); }

bool looks_like_geometry(const std::filesystem::path& path) {
  const Format* format = find_format(path);
  return format == nullptr || format->holds_points == nullptr || format->holds_points(path);
}

bool may_be_side_file(const std::filesystem::path& path) {
  return can_open(path) && find_format(path)->may_be_named;
}

std::set<std::filesystem::path> files_named_in(const std::filesystem::path& path) {
  const Format* format = find_format(path);
  return format != nullptr && format->files_named_in != nullptr ? format->files_named_in(path)
                                                                : std::set<std::filesystem::path>();
}

bool takes_columns(const std::filesystem::path& path) {
  const Format* format = find_format(path);
  return format != nullptr && format->takes_columns;
}

std::string format_extension(const std::filesystem::path& path) {
  if (std::error_code unseen; !can_open(path) && is_directory(path, unseen))
    throw_error(Cause::kBadArgument, "{} is a folder, and only batch takes one",
                replace_control_characters(path.string()));
  if (!can_open(path))
    throw_error(Cause::kBadArgument, "{}: the extension is not one of {}",
                replace_control_characters(path.string()), extensions_with(&Format::open));
  return std::string(find_format(path)->extension);
}

std::unique_ptr<Document> open_document(const InputFile& file, const ReadOptions& options) {
  const Format& format = *std::ranges::find(kFormats, format_extension(file.path()), &Format::extension);
  if (!options.columns.empty() && !format.takes_columns)
    throw_error(Cause::kBadArgument, "--columns is for {}; other formats name their own",
                extensions_with(&Format::takes_columns));
  return format.open(file, options);
}

std::unique_ptr<Target> make_target(const std::filesystem::path& path) {
  const Format* format = find_format(path);
  if (format == nullptr || format->make_target == nullptr) {
    throw_error(Cause::kBadArgument, "{}: the output's extension must be the input's, or one of {}",
                replace_control_characters(path.string()), target_extensions());
  }
  return format->make_target();
}

}  // namespace vexform::formats
