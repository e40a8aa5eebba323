#include "bindings.h"

#include <fmt/format.h>

#include "vexform/core/string_utils.h"

namespace vexform::python {
namespace {

nb::object bounds_of(const Bounds& bounds) {
  return bounds.empty() ? nb::none() : array_of<double>(std::array{bounds.min, bounds.max}, {2, 3});
}

}  // namespace

nb::object to_python(const formats::Json& json) {
  return nb::module_::import_("json").attr("loads")(formats::line_of(json));
}

nb::dict describe(const TransformStats& tally, Backend backend) {
  nb::dict facts;
  facts["bounds"] = bounds_of(tally.bounds);
  facts["non_finite"] = tally.non_finite;
  facts["no_image"] = tally.no_image;
  facts["backend"] = name_of(backend);
  return facts;
}

nb::dict describe(const Measurement& measurement) {
  nb::dict facts = describe(
      {.non_finite = measurement.non_finite, .no_image = measurement.no_image, .bounds = measurement.bounds},
      measurement.backend);
  const bool any = measurement.points > 0;
  facts["points"] = measurement.points;
  facts["centroid"] = any ? array_of<double>(measurement.centroid(), {3}) : nb::none();
  facts["radius"] = any ? nb::cast(measurement.radius()) : nb::none();
  return facts;
}

ImageSize size_from(nb::handle given) {
  std::array<std::uint32_t, 2> sides{};
  if (!nb::try_cast(given, sides))
    throw_error(Cause::kBadArgument, "size is a width and a height in pixels, such as (1920, 1080)");
  check_image_size({sides[0], sides[1]});
  return {sides[0], sides[1]};
}

Region region_from(const nb::dict& given) {
  const auto box = nb::cast<std::optional<std::array<double, 6>>>(given["box"]);
  return Region::box_or_view(
      box ? std::optional(std::bit_cast<Bounds>(*box)) : std::nullopt,
      given["size"].is_none() ? std::nullopt : std::optional(size_from(given["size"])));
}

std::size_t choice(std::string_view what, std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end())
    throw_error(Cause::kBadArgument, "{} is {}, and not one of {}", what, quote(word),
                fmt::join(names, ", "));
  return found - names.begin();
}

}  // namespace vexform::python
