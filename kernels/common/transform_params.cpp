#include "vexform/kernels/common/transform_params.h"

namespace vexform {

TransformParams make_transform_params(const Layout& layout, const Options& options,
                                      OverflowPolicy overflow_policy) {
  TransformParams params{{.overflow_policy = overflow_policy, .divide = options.divide}};
  params.has_vectors = !std::ranges::all_of(layout.attributes(), is_position, &Attribute::role);
  if (const Attribute* position = layout.position()) {
    const Encoding& output = position->output.encoding;
    for (std::size_t c = 0; c < params.output_range.size(); ++c)
      params.output_range[c] = get_representable_range(output, c);
    params.planar = position->role == Role::kXy;
    params.integer_output = is_integer(output.type) && !output.scaled();
  }
  return params;
}

TransformParams make_transform_params(const Transform& transform) {
  TransformParams params;
  set_transform(params, transform);
  return params;
}

void set_transform(TransformParams& params, const Transform& transform) {
  params.matrix = transform.matrix();
  if (params.planar) params.matrix[2] = {};  // check_job has shown that this row is only rounding error.
  params.normal_rows = transform.normal_rows();
  params.projective = transform.projective();
  params.mirrors = transform.mirrors();
  params.behind_camera_test = BehindCameraTest::kNone;
  if (const auto& camera = transform.camera(); params.projective && camera && camera->perspective) {
    params.depth = camera->depth;
    params.behind_camera_test =
        params.depth == params.matrix[3] ? BehindCameraTest::kByW : BehindCameraTest::kByDepth;
  }
}

void finalize_stats(TransformStats& stats, const Layout& layout, std::uint64_t record_count) {
  stats.records = record_count;
  if (const Attribute* position = layout.position())
    round_bounds(stats.bounds, position->output.encoding, position->components());
}

}  // namespace vexform
