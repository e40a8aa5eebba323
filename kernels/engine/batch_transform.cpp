#include "vexform/kernels/engine/batch_transform.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <numeric>

#include "vexform/core/engine.h"

namespace vexform {
namespace {

constexpr std::size_t kNoPart = ~std::size_t{0};

template <class Update>
Layout with_attributes(const Layout& layout, std::size_t stride, const Update& update) {
  std::vector<Attribute> attributes(layout.attributes().begin(), layout.attributes().end());
  std::ranges::for_each(attributes, update);
  return Layout::records(stride, std::move(attributes));
}

Layout with_position_type(const Layout& layout, std::optional<Scalar> type) {
  if (!type) return layout;
  if (is_integer(*type)) throw_error(Cause::kBadArgument, "position_type must be float32 or float64");
  return with_attributes(layout, layout.input_bytes(), [&](Attribute& attribute) {
    if (is_position(attribute.role))
      attribute.output.encoding = {*type, attribute.output.encoding.big_endian};
  });
}

Layout make_output_layout(const Layout& layout) {
  return with_attributes(layout, layout.output_bytes(), [](Attribute& a) { a.input = a.output; });
}

}  // namespace

BatchTransform::BatchTransform(const BufferData& input, const Batch& batch, const BatchOptions& options,
                               const ExecutionContext& context)
    : input_(input),
      context_(context),
      options_{options.divide, options.allow_precision_loss, options.arithmetic},
      layout_(with_position_type(input.layout, options.position_type)),
      resolved_(input, batch, context),
      segments_(resolved_.segments()),
      part_indices_(batch.size()) {
  const bool ranges = batch[0].range.has_value();
  for (std::size_t part = 0; part < batch.size(); ++part) {
    resolved_.with_part_context(part, [&] {
      if (batch[part].range.has_value() != ranges)
        throw_error(Cause::kBadArgument, "either every part has a range, or none has");
      check_job(*segments_[part].transform, layout_);
    });
  }
  std::ranges::iota(part_indices_, 0);
  ranges ? arrange_ranges() : arrange_instances();
  compose_seconds_ = stopwatch_.seconds();
}

void BatchTransform::arrange_instances() {
  instance_count_ = segments_.size();
  if (input_.triangle_count > 0 && instance_count_ > 1 &&
      instance_count_ * input_.vertex_count > std::uint64_t{1} << 32) {
    throw_error(Cause::kBadArgument, "{} instances of {} vertices are more than 32-bit indices can number",
                instance_count_, input_.vertex_count);
  }
  for (std::size_t i = 0; i < instance_count_; ++i) segments_[i].output_first = i * input_.vertex_count;
}

void BatchTransform::arrange_ranges() {
  const std::vector<TransformSegment>& parts_by_index = resolved_.segments();
  const auto start = [&](std::size_t part) { return parts_by_index[part].input.first; };
  std::erase_if(part_indices_, [&](std::size_t part) { return parts_by_index[part].input.count == 0; });
  if (!std::ranges::is_sorted(part_indices_, {}, start)) std::ranges::stable_sort(part_indices_, {}, start);
  segments_.clear();
  std::uint64_t covered = 0;
  for (std::size_t i = 0; i < part_indices_.size(); ++i) {
    if (i > 0 && start(part_indices_[i]) < segments_.back().input.end()) {
      throw_error(Cause::kBadArgument, "the ranges of parts[{}] and parts[{}] overlap, at vertex {}",
                  part_indices_[i - 1], part_indices_[i], start(part_indices_[i]));
    }
    covered += segments_.emplace_back(parts_by_index[part_indices_[i]]).input.count;
  }
  if (covered < input_.vertex_count) fill_gaps();
}

// Vertices in no range are copied, unless their types change, which takes the identity.
void BatchTransform::fill_gaps() {
  static const Transform kIdentityTransform;
  const bool copies = std::ranges::all_of(
      layout_.attributes(), [](const Attribute& a) { return a.input.encoding == a.output.encoding; });
  const std::vector<TransformSegment> segments = std::exchange(segments_, {});
  const std::vector<std::size_t> parts = std::exchange(part_indices_, {});
  std::uint64_t done = 0;
  for (std::size_t i = 0; i <= segments.size(); ++i) {
    const std::uint64_t next = i < segments.size() ? segments[i].input.first : input_.vertex_count;
    if (next > done && copies) {
      if (copied_range_.count == 0) copied_range_.first = done;
      copied_range_.count = next - copied_range_.first;
    } else if (next > done) {
      segments_.push_back({{{done, next - done}, done}, &kIdentityTransform});
      part_indices_.push_back(kNoPart);
    }
    if (i == segments.size()) break;
    done = segments_.emplace_back(segments[i]).input.end();
    part_indices_.push_back(parts[i]);
  }
}

bool BatchTransform::is_output_larger() const {
  return instance_count_ > 1 || layout_.output_bytes() > layout_.input_bytes();
}

std::vector<Range> BatchTransform::find_mirrored_ranges() const {
  std::vector<Range> ranges;
  for (std::size_t i = 0; input_.triangle_count > 0 && i < segments_.size(); ++i) {
    const TransformSegment& segment = segments_[i];
    if (segment.transform->mirrors()) ranges.push_back({segment.output_first, segment.input.count});
  }
  return ranges;
}

BatchTransform::Result BatchTransform::run(Store& store, Store::AllocationKind kind) const {
  ComputeBackend& backend = *input_.backend;
  BufferData output{input_.backend, make_output_layout(layout_), instance_count_ * input_.vertex_count,
                    instance_count_ * input_.triangle_count};
  output.records = store.allocate(backend, output.vertex_count, layout_.output_bytes(), kind);
  const std::vector<Range> mirrored_ranges = find_mirrored_ranges();
  // Unchanged triangles are shared with the input, unless that would make one buffer depend on another.
  const bool shares_triangles =
      instance_count_ == 1 && mirrored_ranges.empty() && kind != Store::AllocationKind::kBuffer;
  output.triangles = shares_triangles
                         ? input_.triangles
                         : store.allocate(backend, output.triangle_count, sizeof(Triangle), kind);
  const Report report = write_records(output.records.get());
  if (!shares_triangles)
    write_triangles(mirrored_ranges, reinterpret_cast<Triangle*>(output.triangles.get()));
  return {std::move(output), report};
}

Report BatchTransform::run(Store& store, const HostOutput& output) const {
  output.check_fits(instance_count_ * input_.vertex_count * layout_.output_bytes(),
                    instance_count_ * input_.triangle_count);
  ComputeBackend& backend = *input_.backend;
  if (!backend.is_host()) {
    auto [result, report] = run(store, Store::AllocationKind::kScratch);
    const Stopwatch stopwatch;
    backend.copy_blocking(output.records.data(), result.records.get(), output.records.size(), context_);
    backend.copy_blocking(output.triangles.data(), result.triangles.get(), output.triangles.size_bytes(),
                          context_);
    report.seconds.download = stopwatch.seconds();
    return report;
  }
  const auto [record_bytes, triangle_bytes] =
      input_.get_bytes({0, input_.vertex_count}, {0, input_.triangle_count});
  if (overlaps(output.records, record_bytes) || overlaps(std::as_bytes(output.triangles), triangle_bytes))
    throw_error(Cause::kBadArgument, "the target overlaps the memory that the buffer borrows");
  const Report report = write_records(output.records.data());
  if (!output.triangles.empty()) write_triangles(find_mirrored_ranges(), output.triangles.data());
  return report;
}

Report BatchTransform::write_records(std::byte* destination) const {
  const Stopwatch stopwatch;
  ComputeBackend& backend = *input_.backend;
  const std::size_t stride = layout_.input_bytes();
  std::vector<TransformStats> segment_stats(segments_.size());
  backend.run_blocking(context_, [&] {
    backend.copy(destination + (copied_range_.first * stride),
                 input_.records.get() + (copied_range_.first * stride), copied_range_.count * stride,
                 context_);
    backend.transform(
        {MatrixProvider(segments_), layout_, input_.make_chunk(destination), options_, segment_stats.data()},
        context_);
  });
  return {.tally = check_part_results(segment_stats),
          .backend = backend.id(),
          .seconds = {.compose = compose_seconds_, .compute = stopwatch.seconds()}};
}

// Checks overflow and precision for each part separately, and names the first part that fails.
TransformStats BatchTransform::check_part_results(std::span<const TransformStats> segment_stats) const {
  const auto check = [&](std::size_t i) {
    check_results(*segments_[i].transform, layout_, options_, segment_stats[i]);
  };
  using CheckResult = std::pair<TransformStats, std::size_t>;
  const auto [total, failed_index] = tbb::parallel_reduce(
      tbb::blocked_range<std::size_t>(0, segment_stats.size(), 256), CheckResult({}, kNoPart),
      [&](const auto& range, CheckResult result) {
        for (std::size_t i = range.begin(); i < range.end() && result.second == kNoPart; ++i) {
          if (part_indices_[i] != kNoPart) result.first.merge(segment_stats[i]);
          try {
            check(i);
          } catch (const Error&) {
            result.second = i;
          }
        }
        return result;
      },
      [](CheckResult left, const CheckResult& right) {
        left.first.merge(right.first);
        return CheckResult(left.first, std::min(left.second, right.second));
      });
  if (failed_index == kNoPart) return total;
  const std::size_t i = failed_index;
  part_indices_[i] == kNoPart ? with_error_context("outside the ranges", [&] { check(i); })
                              : resolved_.with_part_context(part_indices_[i], [&] { check(i); });
  return total;
}

void BatchTransform::write_triangles(std::span<const Range> mirrored_ranges, Triangle* destination) const {
  if (input_.triangle_count == 0) return;
  input_.backend->run_blocking(context_, [&] {
    input_.backend->remap_triangles({input_.get_triangles().data(), destination, input_.triangle_count,
                                     input_.vertex_count, mirrored_ranges},
                                    instance_count_ * input_.triangle_count, context_);
  });
}

}  // namespace vexform
