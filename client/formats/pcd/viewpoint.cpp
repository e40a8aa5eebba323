#include "vexform/client/formats/pcd/viewpoint.h"

#include <fmt/format.h>

#include "vexform/client/formats/decomposition.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::pcd {

std::string moved_viewpoint(std::span<const std::string_view> words, const Pass& pass) {
  const Transform& transform = pass.transform();
  if (transform.mirrors() || transform.projective() || transform.singular())
    throw_error(Cause::kBadData,
                "--viewpoint move: no pose can follow a chain that mirrors, projects or flattens");
  std::array<double, 7> pose = {0, 0, 0, 1, 0, 0, 0};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::optional<double> number = parse_number(words[i]);
    if (!number || words.size() != pose.size())
      throw_error(Cause::kBadData, "its VIEWPOINT is not seven numbers");
    pose[i] = *number;
  }
  Attribute orientation = Attribute::at(3 * sizeof(double), Role::kLinear, Scalar::kFloat64);
  orientation.map_order = 4;
  const Layout layout =
      Layout::records(sizeof(pose), {Attribute::at(0, Role::kXyz, Scalar::kFloat64), orientation},
                      quaternion_map(nearest_orthogonal(linear_part(transform))));
  pass.setup().engine.transform(transform, layout, {1, pose.data(), pose.data()},
                                {.allow_precision_loss = true}, pass.setup().make_context());
  return fmt::format("{:.15g}", fmt::join(pose, " "));
}

}  // namespace vexform::formats::pcd
