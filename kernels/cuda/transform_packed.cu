// The transform of common packed records by one matrix and without statistics, on cub::DeviceTransform.

#include <cub/device/device_transform.cuh>
#include <cuda/functional>

#include "vexform/kernels/cuda/kernels.h"
#include "vexform/kernels/cuda/native_record.cuh"
#include "vexform/kernels/cuda/packed_record.cuh"

namespace vexform::cuda {
namespace {

// CUB 3.0 caches the tile size of the first call, and shrinks it to fit an input of fewer items than this.
constexpr std::uint64_t kMinRecordCount = 8192;

// Record is a position, followed by a normal or by passthrough values.
template <class T, class Record, Role kRole, bool kHasNormal>
struct TransformRecord {
  BasicTransformParams<T> params;

  VEXFORM_DEVICE Record operator()(Record record) const {
    using Stored = decltype(record.values)::value_type;
    ThreadStats<Stored> unused_stats;
    const scalar::Vector<Stored> position = record.template get<kRole>();
    if constexpr (kHasNormal) {
      record.template set<Role::kNormal, 3>(
          transform_native_normal(params, record.template get<Role::kNormal, 3>(), position, unused_stats));
    }
    record.template set<kRole>(transform_native_position<kRole, Stored>(params, position, unused_stats));
    return record;
  }
};

template <class T, class Record, Role kRole, bool kHasNormal = false>
bool try_launch_records(const TransformParams& params, const Layout& layout, const Chunk& chunk,
                        cudaStream_t stream) {
  const NativeAttributes native = find_native_attributes(layout);
  if (native.position == nullptr || !Record::holds(*native.position, kRole, 0) ||
      (native.normal != nullptr) != kHasNormal ||
      (kHasNormal && !Record::holds(*native.normal, Role::kNormal, 3)) ||
      !Record::is_array_at(chunk.inputs[0], layout.input_bytes()) ||
      !Record::is_array_at(chunk.outputs[0], layout.output_bytes()))
    return false;
  const TransformRecord<T, Record, kRole, kHasNormal> transform_record{round_params<T>(params)};
  check(cub::DeviceTransform::Transform(reinterpret_cast<const Record*>(chunk.inputs[0]),
                                        reinterpret_cast<Record*>(chunk.outputs[0]),
                                        static_cast<std::int64_t>(chunk.count),
                                        ::cuda::proclaim_copyable_arguments(transform_record), stream),
        "launching a kernel");
  return true;
}

}  // namespace

bool try_launch_packed_transform(const TransformParams& params, Arithmetic arithmetic, const Layout& layout,
                                 const Chunk& chunk, cudaStream_t stream) {
  using enum Role;
  if (chunk.count < kMinRecordCount || layout.input_strides().size() != 1 || !layout.supports_in_place() ||
      !layout.fills_output())
    return false;
  return try_launch_records<double, PackedRecord<double, 3>, kXyz>(params, layout, chunk, stream) ||
         visit_arithmetic(arithmetic, [&]<class T>(T /*zero*/) {
           return try_launch_records<T, PackedRecord<float, 3>, kXyz>(params, layout, chunk, stream) ||
                  try_launch_records<T, PackedRecord<float, 4>, kXyz>(params, layout, chunk, stream) ||
                  try_launch_records<T, PackedRecord<float, 4>, kXyzw>(params, layout, chunk, stream) ||
                  try_launch_records<T, PackedRecord<float, 6>, kXyz, true>(params, layout, chunk, stream);
         });
}

}  // namespace vexform::cuda
