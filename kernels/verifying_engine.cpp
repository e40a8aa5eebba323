#include "vexform/kernels/verifying_engine.h"

#include <atomic>
#include <cstring>
#include <vector>

#include "vexform/core/error.h"
#include "vexform/core/record_packer.h"
#include "vexform/kernels/common/record_ops.h"
#include "vexform/kernels/engine/verifying_buffer.h"

namespace vexform {
namespace {

// What the reference made of some records of a chunk.
struct ExpectedOutput {
  std::uint64_t first = 0;
  Chunk records;
  Buffer bytes;
  TransformStats tally;
};

void compare_record(const Layout& layout, const scalar::RecordAddress& expected,
                    const scalar::RecordAddress& actual, std::uint64_t record_index) {
  for (const Attribute& attribute : layout.attributes()) {
    const Encoding& encoding = attribute.output.encoding;
    for (std::size_t c = 0; c < attribute.components(); ++c) {
      const std::byte* expected_record = expected.output(attribute.output.locations[c]);
      const std::byte* actual_record = actual.output(attribute.output.locations[c]);
      if (std::memcmp(expected_record, actual_record, size_of(encoding.type)) == 0) continue;
      if (std::isnan(decode(encoding, c, expected_record)) && std::isnan(decode(encoding, c, actual_record)))
        continue;
      throw_error(Cause::kMismatch, "verification failed: record {} holds {} where the reference has {}",
                  record_index, decode(encoding, c, actual_record), decode(encoding, c, expected_record));
    }
  }
  for (const PassthroughRange& range : layout.passthrough_ranges()) {
    if (std::memcmp(expected.output(range.to), actual.output(range.to), range.size) != 0) {
      throw_error(Cause::kMismatch,
                  "verification failed: bytes of record {} that should pass through changed", record_index);
    }
  }
}

}  // namespace

void compare_outputs(const Layout& layout, const Chunk& expected, const Chunk& actual,
                     std::uint64_t first_index) {
  bool identical = layout.fills_output();
  for (std::size_t a = 0; identical && a < layout.output_strides().size(); ++a) {
    identical = std::memcmp(expected.outputs[a], actual.outputs[a], layout.output_span(a, actual.count)) == 0;
  }
  const scalar::ChunkPointers expected_record(layout, expected);
  const scalar::ChunkPointers actual_record(layout, actual);
  for (std::uint64_t i = 0; !identical && i < actual.count; ++i) {
    compare_record(layout, {expected_record, i}, {actual_record, i}, first_index + i);
  }
}

class VerifyingEngine::VerifyingJob final : public Job {
 public:
  VerifyingJob(VerifyingEngine& engine, const Transform& transform, const Layout& layout,
               const Options& options, const ExecutionContext& context)
      : Job(transform, layout, options),
        engine_(engine),
        checked_(engine.checked_.open(transform, layout, options.with_precision_loss_allowed(), context)) {}

 private:
  ExpectedOutput compute_expected(const Chunk& chunk, std::uint64_t first, std::uint64_t length) {
    ExpectedOutput part{first, chunk.slice(layout(), first, length),
                        Buffer::on_host(length * layout().output_bytes())};
    part.records.assign_output_pointers(layout(), part.bytes.data());
    part.tally = engine_.reference_
                     .transform(transform(), layout(), part.records, options().with_precision_loss_allowed())
                     .tally;
    return part;
  }

  // The reference goes first, since in place the input is about to change.
  PendingResult start(const Chunk& chunk) override {
    constexpr std::uint64_t kWindow = 64;
    const Stopwatch stopwatch;
    const auto parts = std::make_shared<std::vector<ExpectedOutput>>();
    if (engine_.coverage_ == Coverage::kAll || chunk.count <= 3 * kWindow) {
      parts->push_back(compute_expected(chunk, 0, chunk.count));
    } else {
      const std::uint64_t last = chunk.count - kWindow;
      for (const std::uint64_t first : {std::uint64_t{0}, last / 2, last})
        parts->push_back(compute_expected(chunk, first, kWindow));
    }
    const double seconds = stopwatch.seconds();
    return [=, this, before = submitted_.fetch_add(chunk.count), ticket = checked_->submit(chunk)] {
      Report report = checked_->wait(ticket);
      const Stopwatch comparing;
      report.verified = 0;
      for (const ExpectedOutput& part : *parts) {
        compare_outputs(layout(), part.records, chunk.slice(layout(), part.first, part.records.count),
                        before + part.first);
        report.verified += part.records.count;
      }
      if (parts->size() == 1 && parts->front().tally != report.tally) {
        throw_error(Cause::kMismatch,
                    "verification failed: the counts or bounds differ from the reference's");
      }
      report.seconds.verify += seconds + comparing.seconds();
      return report;
    };
  }

  Report close() override {
    const Report total = checked_->finish();
    return {.backend = total.backend, .seconds = {.compose = total.seconds.compose}};
  }

  void interrupt() override { checked_->cancel(); }

  VerifyingEngine& engine_;
  std::unique_ptr<Job> checked_;
  std::atomic<std::uint64_t> submitted_ = 0;
};

std::unique_ptr<Job> VerifyingEngine::open_job(const Transform& transform, const Layout& layout,
                                               const Options& options, const ExecutionContext& context) {
  return std::make_unique<VerifyingJob>(*this, transform, layout, options, context);
}

std::unique_ptr<Resident> VerifyingEngine::create_resident_buffer(const RecordPacker& packer,
                                                                  const Chunk& chunk,
                                                                  std::span<const Triangle> triangles,
                                                                  Ownership ownership,
                                                                  const ExecutionContext& context) {
  const auto create = ownership == Ownership::kOwn ? &Engine::upload : &Engine::borrow;
  auto checked = (checked_.*create)(packer.original(), chunk, triangles, context);
  return make_verifying_buffer(std::move(checked),
                               (reference_.*create)(packer.original(), chunk, triangles, context));
}

std::unique_ptr<Resident> VerifyingEngine::adopt(const std::string& handle, const ExecutionContext& context) {
  auto checked = checked_.adopt(handle, context);
  try {
    const Downloaded all(*checked, context);
    auto reference_copy =
        reference_.upload(all.info.layout, {all.info.vertices, all.records.data()}, all.triangles);
    return make_verifying_buffer(std::move(checked), std::move(reference_copy));
  } catch (...) {
    if (checked) checked->detach();
    throw;
  }
}

Measurement VerifyingEngine::measure_chunk(const Transform& transform, const Layout& layout,
                                           const Chunk& chunk, Centroid centroid,
                                           const ExecutionContext& context) {
  const Measurement measurement = checked_.measure(transform, layout, chunk, centroid, context);
  if (coverage_ == Coverage::kAll && measurement != reference_.measure(transform, layout, chunk, centroid)) {
    throw_error(Cause::kMismatch, "verification failed: a measurement differs from the reference's");
  }
  return measurement;
}

}  // namespace vexform
