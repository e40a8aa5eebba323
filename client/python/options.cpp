#include "options.h"

#include <fmt/format.h>

#include "vexform/client/formats/naming.h"

namespace vexform::python {
namespace {

constexpr auto kCrsWords = std::to_array<std::string_view>({"auto", "keep", "drop", "drop"});

template <class T>
T option(const nb::dict& given, const char* name, T value = {}) {
  if (given.contains(name) && !nb::try_cast(given[name], value))
    throw nb::type_error(fmt::format("{} cannot be {}", name, nb::repr(given[name]).c_str()).c_str());
  return value;
}

}  // namespace

batch::Options options_from(const nb::dict& given) {
  using Path = std::filesystem::path;
  const auto flag = [&](const char* name) {
    return given.contains(name) && static_cast<bool>(nb::bool_(nb::object(given[name])));
  };
  batch::Options options;
  options.read = {
      formats::column_names(option<std::string>(given, "columns")), flag("bake"), flag("keep_zeros"),
      choice("viewpoint", option<std::string>(given, "viewpoint", "keep"), formats::kViewpointNames) == 1,
      formats::Crs::named(option<Path>(given, "crs", "auto"))};
  options.read.move_zeros = flag("move_zeros");
  if (given.contains("wkt")) options.read.crs = {formats::Crs::kReplace, nb::cast<Path>(given["wkt"])};
  options.precision = static_cast<formats::Precision>(
      choice("precision", option<std::string>(given, "precision", "auto"), formats::kPrecisionNames));
  options.existing = flag("force") ? formats::Existing::kReplace : formats::Existing::kRefuse;
  options.divide = flag("divide");
  options.arithmetic = parse_arithmetic(option<std::string>(given, "arithmetic", "float64"));
  if (given.contains("cull")) options.cull = region_from(nb::cast<nb::dict>(given["cull"]));
  options.globs = {option<std::vector<std::string>>(given, "include"),
                   option<std::vector<std::string>>(given, "exclude")};
  options.own = {option<Path>(given, "manifest"),
                 option<Path>(given, "poses"),
                 option<Path>(given, "calibration"),
                 flag("scanner_poses"),
                 flag("undo"),
                 formats::column_names(option<std::string>(given, "pose_columns"))};
  options.extension = option<std::string>(given, "to");
  options.together = flag("together");
  options.dry_run = flag("dry_run");
  return options;
}

nb::dict dict_of(const formats::ApplyOptions& options) {
  const formats::ReadOptions& read = options.read;
  nb::dict all;
  all["columns"] = fmt::format("{}", fmt::join(read.columns, ","));
  all["bake"] = read.bake;
  all["keep_zeros"] = read.keep_zeros;
  all["move_zeros"] = read.move_zeros;
  all["viewpoint"] = formats::kViewpointNames[static_cast<std::size_t>(read.move_viewpoint)];
  all["crs"] = kCrsWords[read.crs.choice];
  if (read.crs.choice == formats::Crs::kReplace)
    all["wkt"] = nb::bytes(read.crs.wkt.data(), read.crs.wkt.size());
  all["precision"] = formats::kPrecisionNames[static_cast<std::size_t>(options.precision)];
  all["force"] = options.existing == formats::Existing::kReplace;
  all["divide"] = options.divide;
  all["arithmetic"] = kArithmeticNames[static_cast<std::size_t>(options.arithmetic)];
  if (const auto& cull = options.cull) {
    nb::dict region;
    region["box"] = cull->box ? nb::cast(std::bit_cast<std::array<double, 6>>(*cull->box)) : nb::none();
    region["size"] = cull->image ? nb::cast(std::pair(cull->image->width, cull->image->height)) : nb::none();
    all["cull"] = region;
  }
  return all;
}

}  // namespace vexform::python
