#pragma once

#include "vexform/kernels/engine/resolved_batch.h"
#include "vexform/kernels/engine/store.h"

namespace vexform {

/// Plans the output of a batch, and computes it. The input buffer and the batch must outlive it.
class BatchTransform {
 public:
  struct Result {
    BufferData buffer;
    Report report;
  };

  /// Resolves the chains, and makes every check that does not need the results.
  BatchTransform(const BufferData& input, const Batch& batch, const BatchOptions& options,
                 const ExecutionContext& context);

  /// Whether the output takes more memory than the input.
  [[nodiscard]] bool is_output_larger() const;

  /// Computes into new memory of the input's backend.
  Result run(Store& store, Store::AllocationKind kind) const;

  /// Computes into the caller's host memory.
  Report run(Store& store, const HostOutput& output) const;

  [[nodiscard]] const Transform& get_first_transform() const { return *resolved_.segments()[0].transform; }

 private:
  void arrange_instances();
  void arrange_ranges();
  void fill_gaps();
  [[nodiscard]] std::vector<Range> find_mirrored_ranges() const;
  Report write_records(std::byte* destination) const;
  [[nodiscard]] TransformStats check_part_results(std::span<const TransformStats> segment_stats) const;
  void write_triangles(std::span<const Range> mirrored_ranges, Triangle* destination) const;

  Stopwatch stopwatch_;
  const BufferData& input_;
  ExecutionContext context_;
  Options options_;
  Layout layout_;
  ResolvedBatch resolved_;
  std::vector<TransformSegment> segments_;  // In output order.
  std::vector<std::size_t> part_indices_;   // The part of each segment, or kNoPart.
  Range copied_range_;                      // Includes every vertex that is in no segment.
  std::uint64_t instance_count_ = 1;
  double compose_seconds_ = 0;
};

}  // namespace vexform
