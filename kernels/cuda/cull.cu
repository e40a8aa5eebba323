// Culling, as one cub::DeviceSelect. Packed float32 records are selected directly. For any other layout the
// indices are selected, and a second kernel gathers the records.

#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_select.cuh>

#include "vexform/kernels/cuda/accumulators.cuh"
#include "vexform/kernels/cuda/kernels.h"
#include "vexform/kernels/cuda/packed_record.cuh"

namespace vexform::cuda {
namespace {

struct IsRecordInside {
  CullParams params;

  template <class Record>
  VEXFORM_DEVICE bool operator()(const Record& record) const {
    return is_inside(params, convert_vector<double>(record.template get<Role::kXyz>()));
  }
};

struct IsIndexInside {
  CullParams params;
  scalar::PositionReader positions;

  VEXFORM_DEVICE bool operator()(std::uint64_t index) const {
    return is_inside(params, positions.read(index));
  }
};

// Consecutive threads copy consecutive words of the output, so the stores are coalesced.
template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    gather_kernel(const Word* records, std::uint32_t words_per_record, const std::uint64_t* indices,
                  const std::uint64_t* index_count, Word* output) {
  const std::uint64_t word_count = *index_count * words_per_record;
  for (std::uint64_t i = (std::uint64_t{blockIdx.x} * kBlockThreads) + threadIdx.x; i < word_count;
       i += std::uint64_t{gridDim.x} * kBlockThreads)
    output[i] = records[(indices[i / words_per_record] * words_per_record) + (i % words_per_record)];
}

}  // namespace

void launch_cull(const CullOperation& operation, std::byte* output, std::uint64_t* selected_count,
                 const AllocateScratch& allocate_scratch, unsigned max_block_count, cudaStream_t stream) {
  const std::byte* input = operation.chunk.inputs[0];
  const std::size_t stride = operation.layout.input_bytes();
  const auto select = [&](auto items, auto* selected, const auto& predicate) {
    std::size_t scratch_bytes = 0;
    const auto call_cub = [&](void* scratch) {
      check(cub::DeviceSelect::If(scratch, scratch_bytes, items, selected, selected_count,
                                  static_cast<std::int64_t>(operation.chunk.count), predicate, stream),
            "selecting points");
    };
    call_cub(nullptr);
    call_cub(allocate_scratch(scratch_bytes));
  };
  const auto try_select_records = [&]<class Record>() {
    if (!Record::holds(*operation.layout.position(), Role::kXyz, 0) || !Record::is_array_at(input, stride) ||
        !Record::is_array_at(output, stride))
      return false;
    select(reinterpret_cast<const Record*>(input), reinterpret_cast<Record*>(output),
           IsRecordInside{operation.params});
    return true;
  };
  const bool writes_records = operation.output_kind == CullOutput::kRecords;
  if (writes_records && (try_select_records.template operator()<PackedRecord<float, 3>>() ||
                         try_select_records.template operator()<PackedRecord<float, 4>>()))
    return;

  auto* indices = reinterpret_cast<std::uint64_t*>(
      writes_records ? allocate_scratch(operation.chunk.count * sizeof(std::uint64_t)) : output);
  select(thrust::counting_iterator<std::uint64_t>(0), indices,
         IsIndexInside{operation.params, {operation.layout, operation.chunk}});
  if (!writes_records) return;
  const auto gather = [&]<class Word>(Word /*zero*/) {
    launch(gather_kernel<Word>, max_block_count, kBlockThreads, 0, stream,
           reinterpret_cast<const Word*>(input), static_cast<std::uint32_t>(stride / sizeof(Word)), indices,
           selected_count, reinterpret_cast<Word*>(output));
  };
  const std::uintptr_t alignment =
      reinterpret_cast<std::uintptr_t>(input) | reinterpret_cast<std::uintptr_t>(output) | stride;
  alignment % sizeof(std::uint32_t) == 0 ? gather(std::uint32_t{}) : gather(std::byte{});
}

}  // namespace vexform::cuda
