#include "vexform/kernels/engine/verifying_buffer.h"

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform {
namespace {

void require(bool same, std::string_view what) {
  if (!same) throw_error(Cause::kMismatch, "verification failed: {} differ from the reference's", what);
}

// `stored` is the layout of a buffer that holds such records.
void compare_records(const Layout& stored, std::span<const std::byte> expected,
                     std::span<const std::byte> actual) {
  require(expected.size() == actual.size(), "the counts");
  std::vector<Attribute> attributes(stored.attributes().begin(), stored.attributes().end());
  for (Attribute& attribute : attributes) attribute.output = attribute.input;
  const auto chunk = [&](std::span<const std::byte> bytes) {
    return Chunk(bytes.size() / stored.input_bytes(), nullptr, const_cast<std::byte*>(bytes.data()));
  };
  if (!std::ranges::equal(expected, actual))
    compare_outputs(Layout::records(stored.input_bytes(), attributes), chunk(expected), chunk(actual), 0);
}

void compare_with(const Downloaded& expected, const HostOutput& actual) {
  compare_records(expected.info.layout, {expected.records.data(), expected.records.size}, actual.records);
  require(actual.triangles.empty() || std::ranges::equal(expected.triangles, actual.triangles),
          "the triangles");
}

void compare_contents(Resident& reference, Resident& checked, const ExecutionContext& context) {
  const Downloaded expected(reference);
  Downloaded actual(checked, context);
  require(expected.triangles.size() == actual.triangles.size(), "the counts");
  compare_with(expected, {std::span(actual.records.data(), actual.records.size), actual.triangles});
}

Report compare_reports(const Report& expected, Report actual) {
  require(expected.tally == actual.tally, "the counts or bounds");
  actual.verified = actual.tally.records;
  return actual;
}

class VerifyingBuffer final : public Resident {
 public:
  VerifyingBuffer(std::unique_ptr<Resident> checked, std::unique_ptr<Resident> reference)
      : Resident(checked->info()), checked_(std::move(checked)), reference_(std::move(reference)) {}

  ~VerifyingBuffer() override {
    if (!owns_buffer()) checked_->detach();
  }

  TransformResult transform(const Batch& batch, const BatchOptions& options,
                            const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    TransformResult actual = checked_->transform(batch, options, context);
    TransformResult expected = reference_->transform(batch, options, context);
    compare_contents(*expected.buffer, *actual.buffer, context);
    return {make_verifying_buffer(std::move(actual.buffer), std::move(expected.buffer)),
            compare_reports(expected.report, actual.report)};
  }

  Report transform_to(const Batch& batch, const HostOutput& to, const BatchOptions& options,
                      const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    const Report actual = checked_->transform_to(batch, to, options, context);
    const TransformResult expected = reference_->transform(batch, options, context);
    compare_with(Downloaded(*expected.buffer), to);
    return compare_reports(expected.report, actual);
  }

  std::vector<PartMeasurement> measure(const Batch& batch, Centroid centroid,
                                       const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    std::vector<PartMeasurement> actual = checked_->measure(batch, centroid, context);
    require(std::ranges::equal(actual, reference_->measure(batch, centroid, context),
                               [](const Measurement& a, const Measurement& b) { return a == b; }),
            "the measurements");
    return actual;
  }

  std::unique_ptr<Resident> cull(const TransformOrChain& transform, const Region& region,
                                 const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    auto actual = checked_->cull(transform, region, context);
    auto expected = reference_->cull(transform, region, context);
    compare_contents(*expected, *actual, context);
    return make_verifying_buffer(std::move(actual), std::move(expected));
  }

  std::vector<std::uint64_t> indices_in(const TransformOrChain& transform, const Region& region,
                                        const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::uint64_t> actual = checked_->indices_in(transform, region, context);
    require(actual == reference_->indices_in(transform, region, context), "the points inside");
    return actual;
  }

 private:
  BufferInfo fetch_info(const ExecutionContext& context) override { return checked_->refresh(context); }

  void fetch_contents(const Range& vertices, const Range& triangles, const HostOutput& to,
                      const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    checked_->download(to, vertices.first, triangles.first, context);
    std::vector<std::byte> records(to.records.size());
    std::vector<Triangle> expected_triangles(to.triangles.size());
    reference_->download({records, expected_triangles}, vertices.first, triangles.first, context);
    compare_records(reference_->info().layout, records, to.records);
    require(std::ranges::equal(expected_triangles, to.triangles), "the triangles");
  }

  // A result that is wrong must not replace the contents, so it is first made and judged on the side.
  std::pair<BufferInfo, Report> replace_contents(std::uint64_t version, const Batch& batch,
                                                 const BatchOptions& options,
                                                 const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    check_version(checked_->refresh(context).version, version);
    TransformResult expected = reference_->transform(batch, options, context);
    compare_contents(*expected.buffer, *checked_->transform(batch, options, context).buffer, context);
    const Report actual = checked_->transform_in_place(batch, options, context);
    reference_ = std::move(expected.buffer);
    return {checked_->info(), compare_reports(expected.report, actual)};
  }

  void render_depth_images(const std::vector<TransformOrChain>& cameras, const Canvas& canvas,
                           const ExecutionContext& context) override {
    const std::scoped_lock lock(mutex_);
    checked_->draw(cameras, canvas, context);
    std::vector<float> depth(canvas.depth.size());
    std::vector<std::int32_t> index(canvas.index.size());
    reference_->draw(cameras, {canvas.size, depth, index, canvas.empty, canvas.primitive}, context);
    const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    require(std::ranges::equal(depth, canvas.depth, same) && std::ranges::equal(index, canvas.index),
            "the images");
  }

  std::mutex mutex_;  // Keeps the two in step.
  std::unique_ptr<Resident> checked_;
  std::unique_ptr<Resident> reference_;
};

}  // namespace

std::unique_ptr<Resident> make_verifying_buffer(std::unique_ptr<Resident> checked,
                                                std::unique_ptr<Resident> reference) {
  return std::make_unique<VerifyingBuffer>(std::move(checked), std::move(reference));
}

}  // namespace vexform
