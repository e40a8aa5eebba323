#include "vexform/kernels/engine/resolved_batch.h"

#include <algorithm>

namespace vexform {
namespace {

// Bounds the measurements that are kept at once.
constexpr std::size_t kMaxChainsPerGroup = 1024;

// Stops a composition at a measurement that has not been made yet.
struct MeasurementRequest : std::exception {
  Transform prefix;
  Centroid centroid = Centroid::kSkip;
};

struct PendingChain {
  std::size_t part;
  std::vector<Measurement> measurements;
  MeasurementRequest request;
};

// Composes from the start with the answers so far. Nothing, if the chain asks for one more.
std::optional<Transform> try_compose(const Chain& chain, PendingChain& pending) {
  std::size_t next = 0;
  try {
    return chain.compose([&](const Transform& prefix, Centroid centroid) {
      if (next < pending.measurements.size()) return pending.measurements[next++];
      pending.request.prefix = prefix;
      pending.request.centroid = centroid;
      throw MeasurementRequest(pending.request);
    });
  } catch (const MeasurementRequest&) {
    return std::nullopt;
  }
}

// Neighbours often ask the same, as when every instance starts with `center`, and share one answer.
void measure_requests(const BufferData& buffer, std::span<const TransformSegment> parts,
                      std::span<PendingChain> suspended, const ExecutionContext& context) {
  std::vector<TransformSegment> distinct;
  std::vector<std::size_t> distinct_indices;
  Centroid centroid = Centroid::kSkip;
  for (const PendingChain& chain_state : suspended) {
    const Transform& prefix = chain_state.request.prefix;
    const Range& range = parts[chain_state.part].input;
    if (distinct.empty() || distinct.back().input != range ||
        distinct.back().transform->matrix() != prefix.matrix() ||
        distinct.back().transform->camera() != prefix.camera()) {
      distinct.push_back({{range, range.first}, &prefix});
    }
    distinct_indices.push_back(distinct.size() - 1);
    centroid = std::max(centroid, chain_state.request.centroid);
  }
  std::size_t next = 0;
  measure_each_segment(buffer, distinct, centroid, context,
                       [&](std::size_t i, const Measurement& measurement) {
                         while (next < suspended.size() && distinct_indices[next] == i)
                           suspended[next++].measurements.push_back(measurement);
                       });
}

}  // namespace

ResolvedBatch::ResolvedBatch(const BufferData& buffer, const Batch& batch, ExecutionContext context,
                             std::string_view list_name)
    : context_(std::move(context)), list_name_(list_name) {
  check_batch_size(batch.size(), list_name);
  segments_.resize(batch.size());
  std::vector<std::size_t> chains;
  for (std::size_t part = 0; part < batch.size(); ++part) {
    const Range range = batch[part].range.value_or(Range{0, buffer.vertex_count});
    with_part_context(part, [&] { check_range(range, buffer.vertex_count, "vertices"); });
    segments_[part] = {{range, range.first}, std::get_if<Transform>(&batch[part].motion)};
    if (segments_[part].transform == nullptr) chains.push_back(part);
  }
  for (std::size_t first = 0; first < chains.size(); first += kMaxChainsPerGroup) {
    compose_group(buffer, batch,
                  std::span(chains).subspan(first, std::min(kMaxChainsPerGroup, chains.size() - first)));
  }
}

void ResolvedBatch::compose_group(const BufferData& buffer, const Batch& batch,
                                  std::span<const std::size_t> parts) {
  std::vector<PendingChain> pending;
  for (const std::size_t part : parts) pending.push_back({part});
  while (!pending.empty()) {
    std::vector<PendingChain> suspended;
    for (PendingChain& chain_state : pending) {
      throw_if_cancelled(context_.stop_token);
      const auto& chain = std::get<Chain>(batch[chain_state.part].motion);
      // An empty range has nothing to measure, and nothing to move either.
      const bool empty_range =
          batch[chain_state.part].range && segments_[chain_state.part].input.count == 0 && chain.measures();
      if (const auto transform = empty_range ? Transform() : with_part_context(chain_state.part, [&] {
            return try_compose(chain, chain_state);
          })) {
        segments_[chain_state.part].transform = &composed_.emplace_back(*transform);
      } else {
        suspended.push_back(std::move(chain_state));
      }
    }
    if (!suspended.empty()) measure_requests(buffer, segments_, suspended, context_);
    pending = std::move(suspended);
  }
}

void measure_each_segment(const BufferData& buffer, std::span<const TransformSegment> segments,
                          Centroid centroid, const ExecutionContext& context,
                          const std::function<void(std::size_t, const Measurement&)>& on_measurement) {
  constexpr std::size_t kMaxSegmentsPerCall = 16'384;
  const std::uint64_t max_record_count = std::uint64_t{1} << (buffer.backend->is_host() ? 27 : 34);
  for (std::size_t first = 0, end = 0; first < segments.size(); first = end) {
    throw_if_cancelled(context.stop_token);
    for (std::uint64_t records = 0;
         end < std::min(segments.size(), first + kMaxSegmentsPerCall) && records < max_record_count;)
      records += segments[end++].input.count;
    std::vector<BoundsAndCounts> totals(end - first);
    std::vector<CoordinateSums> sums(centroid == Centroid::kCompute ? totals.size() : 0);
    buffer.backend->run_blocking(context, [&] {
      buffer.backend->measure({MatrixProvider(segments.subspan(first, totals.size())), buffer.layout,
                               buffer.make_chunk(), totals.data(), sums.empty() ? nullptr : sums.data()},
                              context);
    });
    for (std::size_t i = 0; i < totals.size(); ++i)
      on_measurement(first + i, {totals[i], sums.empty() ? CoordinateSums{} : sums[i], buffer.backend->id()});
  }
}

Batch make_batch(std::span<const TransformOrChain> transforms) {
  Batch batch;
  for (const TransformOrChain& motion : transforms) batch.emplace_back(motion, std::nullopt);
  return batch;
}

}  // namespace vexform
