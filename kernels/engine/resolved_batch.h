#pragma once

#include <deque>

#include "vexform/core/error.h"
#include "vexform/kernels/engine/buffer_data.h"

namespace vexform {

/// A batch with its ranges checked and its chains composed. The batch must outlive it.
/// Chains that measure are resolved together, so a step costs one pass however many parts have it.
class ResolvedBatch {
 public:
  /// Errors name the part, as `list_name[i]`, if there are several.
  ResolvedBatch(const BufferData& buffer, const Batch& batch, ExecutionContext context,
                std::string_view list_name = "parts");

  /// One for each part, with each output where its input is.
  [[nodiscard]] const std::vector<TransformSegment>& segments() const { return segments_; }

  /// Runs `body`, and names the part in any Error that it throws.
  template <class Body>
  decltype(auto) with_part_context(std::size_t part, const Body& body) const {
    try {
      return body();
    } catch (const Error& error) {
      if (segments_.size() == 1) throw;
      throw_error(error.cause(), "{}[{}]: {}", list_name_, part, error.what());
    }
  }

 private:
  void compose_group(const BufferData& buffer, const Batch& batch, std::span<const std::size_t> parts);

  ExecutionContext context_;
  std::string_view list_name_;
  std::vector<TransformSegment> segments_;
  std::deque<Transform> composed_;
};

/// Calls `on_measurement(i, Measurement)` for each placement in turn. They are measured some at a time, which
/// bounds the memory, and the time until a stop is seen.
void measure_each_segment(const BufferData& buffer, std::span<const TransformSegment> segments,
                          Centroid centroid, const ExecutionContext& context,
                          const std::function<void(std::size_t, const Measurement&)>& on_measurement);

/// A batch of whole-buffer parts.
Batch make_batch(std::span<const TransformOrChain> transforms);

}  // namespace vexform
