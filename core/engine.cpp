#include "vexform/core/engine.h"

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/core/precision.h"
#include "vexform/core/record_packer.h"

namespace vexform {
namespace {

// Floats round in proportion to their size, so only a translation or an underflow can lose precision.
bool keeps_proportion(const Transform& transform) {
  const Matrix& m = transform.matrix();
  return !transform.projective() && transform.max_abs_row_sum() > 1e-12 && m[0][3] == 0 && m[1][3] == 0 &&
         m[2][3] == 0;
}

// Roughly what an affine pass over a few records would tally.
TransformStats sample_transform_stats(const Transform& transform, const Layout& layout, const Chunk& chunk) {
  constexpr std::uint64_t kSamples = 4;
  const Attribute& position = *layout.position();
  TransformStats sample;
  for (std::uint64_t i = 0; i < kSamples; ++i) {
    const std::uint64_t record = (chunk.count - 1) / (kSamples - 1) * i;
    Vec4 p = {0, 0, 0, 1};
    for (std::size_t c = 0; c < position.components(); ++c) {
      const FieldLocation place = position.input.locations[c];
      p[c] =
          decode(position.input.encoding, c,
                 chunk.inputs[place.array] + (record * layout.input_strides()[place.array]) + place.offset);
    }
    Vec3 image;
    for (std::size_t r = 0; r < 3; ++r) {
      const Vec4& row = transform.matrix()[r];
      image[r] = (row[0] * p[0]) + (row[1] * p[1]) + (row[2] * p[2]) + row[3];
    }
    if (p[3] != 1 || !std::isfinite(image[0] + image[1] + image[2])) continue;
    sample.input_bounds.merge({{p[0], p[1], p[2]}, {p[0], p[1], p[2]}});
    sample.bounds.merge({image, image});
  }
  return sample;
}

bool keeps_integers_whole(const Transform& transform) {
  return !transform.projective() && std::ranges::all_of(transform.matrix(), [](const Vec4& row) {
    return std::ranges::all_of(row, [](double entry) { return entry == std::trunc(entry); });
  });
}

// A transform detects precision loss only at its end, when data in place has been overwritten. So unless the
// matrix or a sample rules the loss out, two measurements of the whole chunk decide first.
void check_before_overwriting(Engine& engine, const Transform& transform, const Layout& layout,
                              const Chunk& chunk, const ExecutionContext& context) {
  const Encoding& input = layout.position()->input.encoding;
  const Encoding& output = layout.position()->output.encoding;
  if (is_integer(output.type) && !output.scaled() && (input != output || !keeps_integers_whole(transform))) {
    throw_error(
        Cause::kPrecisionLost,
        "in place, {} positions need a matrix of whole numbers. Ask for float64 output, or allow the loss",
        name_of(output.type));
  }
  if (input == output && !is_integer(output.type) && keeps_proportion(transform)) return;
  const auto measure_first = [&](std::uint64_t record_count) {
    const Chunk records = chunk.slice(layout, 0, record_count);
    return TransformStats{
        .input_bounds = engine.measure({}, layout, records, Centroid::kSkip, context).bounds,
        .bounds = engine.measure(transform, layout, records, Centroid::kSkip, context).bounds};
  };
  // Sampling device memory takes two kernel launches, which cost about as much as reading 2^22 records.
  constexpr std::uint64_t kDeviceSampleRecords = 4096;
  constexpr std::uint64_t kMinRecordsToSampleDevice = 1 << 22;
  TransformStats sample;
  if (chunk.memory != Memory::kDevice) {
    sample = sample_transform_stats(transform, layout, chunk);
  } else if (chunk.count >= kMinRecordsToSampleDevice && layout.position()->role != Role::kXyzw) {
    sample = measure_first(kDeviceSampleRecords);
  }
  if (!can_rule_out_precision_loss(transform, input, output, sample))
    check_results(transform, layout, {}, measure_first(chunk.count));
}

RecordPacker make_resident_packer(const Layout& layout, const Chunk& chunk) {
  check_inputs(layout, chunk);
  RecordPacker packer(layout);
  if (!packer.direct() && !layout.passthrough_ranges().empty())
    throw_error(Cause::kBadArgument,
                "to keep their other bytes, resident vertices must be one array of records");
  if (!packer.direct() && chunk.memory == Memory::kDevice)
    throw_error(Cause::kBadArgument, "in device memory, resident vertices must be one array of records");
  return packer;
}

}  // namespace

void check_has_position(const Layout& layout) {
  if (layout.position() == nullptr) throw_error(Cause::kBadArgument, "the layout has no position to measure");
}

void check_job(const Transform& transform, const Layout& layout) {
  const Attribute* position = layout.position();
  if (position != nullptr && position->role == Role::kXy && !transform.keeps_plane()) {
    throw_error(Cause::kBadArgument, "the chain moves xy points out of the plane z = 0; give them a z");
  }
  const auto needs_position = [](const Attribute& attribute) { return attribute.role != Role::kLinear; };
  if (position == nullptr && transform.projective() &&
      std::ranges::any_of(layout.attributes(), needs_position)) {
    throw_error(Cause::kBadArgument,
                "under a projective chain, normals and directions need a position in the same record");
  }
}

Report Engine::transform(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const Options& options, const ExecutionContext& context) {
  throw_if_cancelled(context.stop_token);
  check_job(transform, layout);
  Options effective = options;
  if (check_arrays(layout, chunk) && layout.position() != nullptr && !options.allow_precision_loss) {
    check_before_overwriting(*this, transform, layout, chunk, context);
    effective.allow_precision_loss = true;
  }
  Report report = transform_chunk(transform, layout, chunk, effective, context);
  check_results(transform, layout, effective, report.tally);
  return report;
}

std::unique_ptr<Job> Engine::open(const Transform& transform, const Layout& layout, const Options& options,
                                  const ExecutionContext& context) {
  check_job(transform, layout);
  return open_job(transform, layout, options, context);
}

Measurement Engine::measure(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) {
  throw_if_cancelled(context.stop_token);
  check_has_position(layout);
  check_inputs(layout, chunk);
  return chunk.count > 0 ? measure_chunk(transform, layout, chunk, centroid, context) : Measurement{};
}

Transform Engine::resolve(const Chain& chain, const Layout& layout, const Chunk& chunk,
                          const ExecutionContext& context) {
  return chain.compose([&](const Transform& prefix, Centroid centroid) {
    return measure(prefix, layout, chunk, centroid, context);
  });
}

std::unique_ptr<Resident> Engine::upload(const Layout& layout, const Chunk& chunk,
                                         std::span<const Triangle> triangles,
                                         const ExecutionContext& context) {
  return create_resident_buffer(make_resident_packer(layout, chunk), chunk, triangles, Ownership::kOwn,
                                context);
}

std::unique_ptr<Resident> Engine::borrow(const Layout& layout, const Chunk& chunk,
                                         std::span<const Triangle> triangles,
                                         const ExecutionContext& context) {
  auto resident = create_resident_buffer(make_resident_packer(layout, chunk), chunk, triangles,
                                         Ownership::kBorrow, context);
  resident->borrowed_ = true;
  return resident;
}

Report Engine::transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                               const Options& options, const ExecutionContext& context) {
  const auto job = open_job(transform, layout, options, context);
  job->submit(chunk);
  return job->finish();
}

}  // namespace vexform
