#include "vexform/server/intake.h"

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/proto/chain_messages.h"
#include "vexform/proto/layout_messages.h"
#include "vexform/proto/result_messages.h"

namespace vexform::server {
namespace {

void append(wire::Payload& data, std::size_t size, std::vector<std::byte>& to) {
  const std::size_t kept = to.size();
  to.resize(kept + size);
  data.take(to.data() + kept, size);
}

}  // namespace

Intake::Intake(Engines& engines, const v1::Task& task)
    : layout_(wire::from_wire(task.layout())),
      options_{.divide = task.divide(),
               .allow_precision_loss = wire::names_position_output(task.layout()),
               .arithmetic = wire::from_wire(task.arithmetic())},
      centroid_(task.skip_centroid() ? Centroid::kSkip : Centroid::kCompute),
      entry_(engines.get(wire::from_wire(task.backend()))),
      regions_(engines.regions()) {
  if (!v1::Verification_IsValid(task.verify())) throw_error(Cause::kBadArgument, "verify: unknown value");
  if (task.verify() != v1::VERIFICATION_UNSPECIFIED) {
    verifier_.emplace(*entry_.engine,
                      task.verify() == v1::VERIFICATION_ALL ? Coverage::kAll : Coverage::kSample);
  }
}

void Intake::follow(std::uint64_t offset) {
  const std::size_t stride = layout_.input_bytes();
  if (!started_) {
    if (offset % stride != 0)
      throw_error(Cause::kBadArgument, "offset: {} is not a multiple of the stride, {}", offset, stride);
    next_record_ = offset / stride;
  }
  const std::uint64_t expected = (next_record_ * stride) + partial_.size();
  if (offset != expected) throw_error(Cause::kBadArgument, "offset: expected {}, found {}", expected, offset);
  started_ = true;
}

std::vector<Piece> Intake::cut(wire::Payload data) {
  started_ = started_ || data.size() > 0;
  const std::size_t stride = layout_.input_bytes();
  const std::size_t most = wire::kPieceBytes / std::max(stride, layout_.output_bytes());
  const std::size_t output_bytes = data.size() / stride * layout_.output_bytes();
  if (output_bytes > wire::kMaxMessageBytes) {
    throw_error(
        Cause::kExhausted,
        "data: its output would be {} bytes, over the limit of {} for one message. Stream it in smaller "
        "pieces",
        output_bytes, wire::kMaxMessageBytes);
  }
  // A GPU needs the records together in pinned memory, and a verifier samples each chunk that it is given.
  // A few records cost less to copy than to take in parts.
  constexpr std::size_t kFewBytes = 32 << 10;
  const bool gathers = entry_.backend == Backend::kCuda || verifier_ || data.size() <= kFewBytes;
  const auto slices = std::make_shared<wire::Payload>(std::move(data));
  std::vector<Piece> pieces;
  while (partial_.size() + slices->size() >= stride) {
    Piece& piece =
        pieces.emplace_back(begin_piece(std::min((partial_.size() + slices->size()) / stride, most)));
    gathers ? gather(*slices, piece) : trace(*slices, piece);
    if (!gathers) piece.keepers[0] = slices;
  }
  append(*slices, slices->size(), partial_);
  return pieces;
}

Piece Intake::begin_piece(std::uint64_t count) {
  return {std::exchange(next_record_, next_record_ + count), count};
}

void Intake::gather(wire::Payload& data, Piece& piece) {
  piece.gathered = entry_.buffers.take();
  std::byte* records = piece.gathered->data();
  data.take(std::ranges::copy(partial_, records).out,
            (piece.count * layout_.input_bytes()) - partial_.size());
  partial_.clear();
  piece.runs.push_back({0, {piece.count, records, nullptr, piece.gathered->memory}});
}

// Leaves the records in the slices, all but those that are split.
void Intake::trace(wire::Payload& data, Piece& piece) {
  const std::size_t stride = layout_.input_bytes();
  for (std::uint64_t first = 0; first < piece.count;) {
    const std::span together = data.peek();
    const std::uint64_t whole =
        partial_.empty() ? std::min(together.size() / stride, piece.count - first) : 0;
    if (whole > 0) {
      piece.runs.push_back({std::exchange(first, first + whole), {whole, together.data()}});
      data.take(nullptr, whole * stride);
      continue;
    }
    piece.mended.insert(piece.mended.end(), partial_.begin(), partial_.end());
    append(data, stride - partial_.size(), piece.mended);
    partial_.clear();
    piece.mended_numbers.push_back(first++);
  }
}

void Intake::check_alone(const wire::Payload& data) const {
  if (data.size() > 0) throw_error(Cause::kBadArgument, "shared: give it or data, not both");
  check_complete();
}

Piece Intake::locate(const v1::SharedSpan& input, std::string_view field) {
  return with_error_context(field, [&] {
    SharedBytes found = regions_.find(input, *entry_.engine);
    const std::size_t stride = layout_.input_bytes();
    if (input.size() % stride != 0)
      throw_error(Cause::kBadArgument, "size: {} is not a multiple of the stride, {}", input.size(), stride);
    check_span_size(input, wire::kMaxSpanBytes);
    started_ = started_ || input.size() > 0;
    Piece piece = begin_piece(input.size() / stride);
    piece.runs.push_back({0, {piece.count, found.bytes.data(), nullptr, found.memory}});
    piece.keepers[0] = std::move(found.keeper);
    return piece;
  });
}

Piece Intake::locate(const v1::SharedRecords& records) {
  Piece piece = locate(records.input(), "shared.input");
  with_error_context("shared.output", [&] {
    SharedBytes found = regions_.find(records.output(), *entry_.engine);
    found.check_holds(piece.count * layout_.output_bytes());
    // A verifier keeps a copy of the output.
    check_span_size(records.output(), verifier_ ? wire::kMaxMessageBytes : wire::kMaxSpanBytes);
    Chunk& chunk = piece.runs[0].chunk;
    chunk.outputs[0] = found.bytes.data();
    if (found.memory != chunk.memory) chunk.memory = Memory::kHost;
    check_arrays(layout_, chunk);
    piece.keepers[1] = std::move(found.keeper);
  });
  return piece;
}

void Intake::check_complete() const {
  if (partial_.empty()) return;
  throw_error(Cause::kBadArgument, "data: it ends {} bytes into record {}, and a record has {}",
              partial_.size(), next_record_, layout_.input_bytes());
}

Transform Intake::compose(const v1::Chain& chain, const std::vector<Piece>* whole) {
  if (whole == nullptr) return wire::compose(chain);
  return wire::compose(
      chain, [&](const Transform& so_far, Centroid centroid) { return measure(so_far, *whole, centroid); });
}

Measurement Intake::measure(const Transform& transform, std::span<const Piece> pieces, Centroid centroid) {
  return with_error_context("layout", [&] {
    Measurement total =
        engine().measure(transform, layout_, {}, centroid);  // Checks the layout, data or none.
    const auto add = [&](const Chunk& chunk) {
      total.merge(engine().measure(transform, layout_, chunk, centroid));
    };
    for (const Piece& piece : pieces) {
      for (const Piece::Run& run : piece.runs) add(run.chunk);
      add({piece.mended_numbers.size(), piece.mended.data()});
    }
    return total;
  });
}

}  // namespace vexform::server
