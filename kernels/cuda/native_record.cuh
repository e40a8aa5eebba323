#pragma once

#include "vexform/kernels/common/position_reader.h"
#include "vexform/kernels/cuda/accumulators.cuh"

// The transform of a "native" record: one xyz or xyzw position and perhaps a normal, as adjacent
// little-endian floats or doubles. The tile kernel and the CUB functor both call it. T is the arithmetic
// type.

namespace vexform::cuda {

struct NativeAttributes {
  const Attribute* position = nullptr;  ///< Null if the layout is not native.
  const Attribute* normal = nullptr;
};

inline NativeAttributes find_native_attributes(const Layout& layout) {
  NativeAttributes found;
  for (const Attribute& attribute : layout.attributes()) {
    const bool is_normal = attribute.role == Role::kNormal;
    const Attribute*& slot = is_normal ? found.normal : found.position;
    if (slot != nullptr || (!is_normal && attribute.role != Role::kXyz && attribute.role != Role::kXyzw) ||
        !scalar::is_native(attribute.input, attribute.components()) ||
        !scalar::is_native(attribute.output, attribute.components()))
      return {};
    slot = &attribute;
  }
  return found;
}

/// If the image of a point is finite, transform_position reduces to apply_matrix and the bounds. Returns
/// whether that is so for `input`, and in that case writes `output`. For float32 it compares no doubles.
template <Role kRole, class T, class In, class Out>
VEXFORM_DEVICE bool try_transform_finite(const BasicTransformParams<T>& params,
                                         const scalar::Vector<In>& input, scalar::Vector<Out>& output) {
  const scalar::TransformedPoint<T> result = scalar::apply_matrix(
      params, kRole, convert_vector<T>(input), scalar::needs_divide(params, kRole), sizeof(Out) == 8);
  output = convert_vector<Out>(result.point);
  return result.exists && scalar::is_point(kRole, input) &&
         (kRole == Role::kXyzw ? scalar::is_finite(output) : scalar::is_xyz_below(output));
}

template <Role kRole, class Out, class T, class In, class Stats>
VEXFORM_DEVICE scalar::Vector<Out> transform_native_position(const BasicTransformParams<T>& params,
                                                             const scalar::Vector<In>& input, Stats& stats) {
  scalar::Vector<Out> output;
  if (!try_transform_finite<kRole>(params, input, output)) [[unlikely]] {
    return convert_vector<Out>(
        scalar::transform_position(params, kRole, convert_vector<T>(input), sizeof(Out) == 8, stats));
  }
  stats.input_bounds.include(input);
  stats.output_bounds.include(output);
  return output;
}

/// `position` is the record's xyz position before the transform.
template <class T, class Stored, class Stats>
VEXFORM_DEVICE scalar::Vector<Stored> transform_native_normal(const BasicTransformParams<T>& params,
                                                              const scalar::Vector<Stored>& normal,
                                                              const scalar::Vector<Stored>& position,
                                                              Stats& stats) {
  constexpr bool kFullPrecision = sizeof(Stored) == 8;
  const scalar::Vector<T> input = convert_vector<T>(normal);
  if (!params.projective) [[likely]] {
    return convert_vector<Stored>(
        scalar::transform_vector(params, Role::kNormal, input, nullptr, kFullPrecision, stats));
  }
  const scalar::BasePoint<T> base = scalar::make_base_point(params, Role::kXyz, convert_vector<T>(position));
  return convert_vector<Stored>(
      scalar::transform_vector(params, Role::kNormal, input, &base, kFullPrecision, stats));
}

}  // namespace vexform::cuda
