// One kernel for the work on one point of each operation, under an affine transform or a camera.
// count_fp64.py counts their FP64 instructions. They are compiled, and never run.

#include "vexform/kernels/cuda/binned_sum.cuh"
#include "vexform/kernels/cuda/native_record.cuh"
#include "vexform/kernels/cuda/pixel_filter.cuh"

namespace vexform::cuda {

using Point = scalar::Vector<float>;

template <class T>
VEXFORM_DEVICE BasicTransformParams<T> assume_affine(BasicTransformParams<T> params) {
  params.projective = false;
  params.integer_output = false;
  return params;
}

template <class T>
VEXFORM_DEVICE void transform_vertex(const BasicTransformParams<T>& params, Point* position, Point* normal,
                                     ThreadStats<float>& stats) {
  if (normal != nullptr) *normal = transform_native_normal(assume_affine(params), *normal, *position, stats);
  *position = transform_native_position<Role::kXyz, float>(assume_affine(params), *position, stats);
}

extern "C" {

__global__ void transform_point(TransformParams params, Point* point, ThreadStats<float>* stats) {
  transform_vertex(params, point, nullptr, *stats);
}

__global__ void transform_point_and_normal(TransformParams params, Point* point, Point* normal,
                                           ThreadStats<float>* stats) {
  transform_vertex(params, point, normal, *stats);
}

__global__ void transform_point_and_normal_in_float32(BasicTransformParams<float> params, Point* point,
                                                      Point* normal, ThreadStats<float>* stats) {
  transform_vertex(params, point, normal, *stats);
}

__global__ void measure_point(TransformParams params, const Point* point, ThreadTotals* totals,
                              ThreadSums* sums, std::uint64_t* limbs) {
  sums->add(
      scalar::measure_position(assume_affine(params), Role::kXyz, convert_vector<double>(*point), *totals),
      limbs);
}

__global__ void draw_point_on_image(const __grid_constant__ ProjectionParams view, PixelFilter filter,
                                    const Point* point, DepthKey* keys) {
  draw_point_filtered(view, filter, convert_vector<double>(Point{point->x, point->y, point->z, 1}), 0, keys);
}
}

}  // namespace vexform::cuda
