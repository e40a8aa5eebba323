#include "vexform/server/transforming.h"

#include <cstring>

#include "vexform/core/error.h"

namespace vexform::server {

Transforming::Transforming(Intake& intake, const Transform& transform)
    : intake_(intake), job_(with_error_context("layout", [&] {
        return intake.engine().open(transform, intake.layout(), intake.options());
      })) {}

void Transforming::submit(std::vector<Piece> pieces) {
  for (Piece& piece : pieces) start(started_.emplace_back(Started{std::move(piece)}));
}

void Transforming::start(Started& started) {
  Piece& piece = started.piece;
  const std::size_t stride = intake_.layout().output_bytes();
  if (piece.runs.empty() || piece.runs[0].chunk.outputs[0] == nullptr) {
    started.output = piece.gathered && intake_.layout().supports_in_place() ? std::move(piece.gathered)
                                                                            : intake_.buffers().take();
  }
  for (auto& [first, chunk] : piece.runs) {
    if (started.output) chunk.outputs[0] = started.output->data() + (first * stride);
    started.tickets.push_back(job_->submit(chunk));
  }
  if (piece.mended.empty()) return;
  started.mended_output.resize(piece.mended_numbers.size() * stride);
  started.tickets.push_back(
      job_->submit({piece.mended_numbers.size(), piece.mended.data(), started.mended_output.data()}));
}

Transforming::Result Transforming::next() {
  auto& [piece, output, mended_output, tickets] = started_.front();
  const std::size_t stride = intake_.layout().output_bytes();
  Result result{piece.first_record};
  for (const Job::Ticket ticket : tickets) result.report.merge(job_->wait(ticket));
  for (std::size_t i = 0; i < piece.mended_numbers.size(); ++i)
    std::memcpy(output->data() + (piece.mended_numbers[i] * stride), &mended_output[i * stride], stride);
  if (output) result.data = BufferPool::into_slice(std::move(output), piece.count * stride);
  started_.pop_front();
  return result;
}

}  // namespace vexform::server
