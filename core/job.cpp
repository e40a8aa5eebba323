#include "vexform/core/job.h"

#include "vexform/core/error.h"
#include "vexform/core/precision.h"

namespace vexform {
namespace {

void check_stored(const Layout& layout, const TransformStats& tally) {
  const Attribute* position = layout.position();
  const Scalar type = (position != nullptr ? *position : layout.attributes()[0]).output.encoding.type;
  if (tally.overflowed > 0) {
    throw_error(Cause::kOverflow, "{} of the results overflow {}", tally.overflowed, name_of(type));
  }
  if (is_integer(type) && tally.non_finite + tally.no_image > 0) {
    throw_error(Cause::kOverflow, "{} of the positions are not finite or have no image, which {} cannot hold",
                tally.non_finite + tally.no_image, name_of(type));
  }
}

}  // namespace

void Stages::merge(const Stages& other) {
  for (const auto& [name, stage] : kStages) this->*stage += other.*stage;
}

void Report::merge(const Report& other) {
  tally.merge(other.tally);
  if (backend == Backend::kAuto) backend = other.backend;
  verified += other.verified;
  seconds.merge(other.seconds);
}

void check_results(const Transform& transform, const Layout& layout, const Options& options,
                   const TransformStats& stats) {
  check_stored(layout, stats);
  const Attribute* position = layout.position();
  if (position == nullptr || options.allow_precision_loss) return;
  if (const auto loss =
          describe_precision_loss(transform, position->input.encoding, position->output.encoding, stats)) {
    throw_error(
        Cause::kPrecisionLost,
        "precision would be lost: {}. Ask for float64 output (in Python, by dtype), or allow the loss",
        *loss);
  }
}

Job::Job(const Transform& transform, Layout layout, const Options& options)
    : transform_(transform), layout_(std::move(layout)), options_(options) {}

Job::Ticket Job::submit(const Chunk& chunk) {
  check_not_cancelled();
  check_arrays(layout_, chunk);
  PendingResult pending = chunk.count > 0 ? start(chunk) : [] { return Report{}; };
  const std::scoped_lock lock(mutex_);
  pending_.emplace(next_ticket_, std::move(pending));
  return next_ticket_++;
}

Report Job::wait(Ticket ticket) {
  check_not_cancelled();
  std::unique_lock lock(mutex_);
  const auto entry = pending_.extract(ticket);
  if (entry.empty()) throw_error(Cause::kBadArgument, "ticket {} is not pending", ticket);
  lock.unlock();
  const Report report = entry.mapped()();
  lock.lock();
  total_.merge(report);
  check_stored(layout_, report.tally);
  return report;
}

Report Job::finish() {
  end_input();
  while (!pending_.empty()) wait(pending_.begin()->first);
  check_not_cancelled();
  total_.merge(close());
  check_results(transform_, layout_, options_, total_.tally);
  return total_;
}

void Job::cancel() {
  cancelled_ = true;
  interrupt();
}

void Job::check_not_cancelled() const {
  if (cancelled_) throw_error(Cause::kCancelled, "cancelled");
}

}  // namespace vexform
