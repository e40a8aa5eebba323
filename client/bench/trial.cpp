#include "vexform/client/bench/trial.h"

#include <cstring>
#include <deque>

#include "vexform/client/bench/timing.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform::bench {
namespace {

bool lies_in(const Subject& subject, const Buffer& buffer, Residence residence) {
  return residence == Residence::kPinned ? buffer.memory == Memory::kPinned
                                         : subject.server != nullptr && subject.server->shares(buffer);
}

bool is_allocated(Residence residence) {
  return residence == Residence::kPinned || residence == Residence::kShared;
}

Buffer allocate(const Subject& subject, Residence residence, std::size_t size) {
  if (!is_allocated(residence)) return Buffer::on_host(size);
  Buffer buffer = subject.engine.allocate(std::max(size, RemoteEngine::kLeastSharedBytes));
  if (!lies_in(subject, buffer, residence)) {
    throw_error(Cause::kUnavailable, "the engine gave no {} memory for {} bytes",
                kResidenceNames[static_cast<std::size_t>(residence)], size);
  }
  return buffer;
}

// The input of a trial, and what the reference makes of it.
struct Problem {
  Problem(const Subject& subject, const Trial& trial)
      : layout(trial.layout->layout),
        points(trial.points),
        arithmetic(trial.arithmetic),
        size(points * layout.input_bytes()),
        input(allocate(subject, trial.residence, size)),
        expected(Buffer::on_host(size)) {
    fill(layout, input.data(), points);
    tally = ReferenceEngine().transform(affine(), layout, into(expected), {.arithmetic = arithmetic}).tally;
    if (trial.residence == Residence::kResident) resident = subject.engine.upload(layout, into(expected));
  }

  [[nodiscard]] Chunk into(const Buffer& output) const {
    return {points, input.data(), output.data(), input.memory};
  }

  const Layout& layout;
  std::uint64_t points;
  Arithmetic arithmetic;
  std::size_t size;
  Buffer input;
  Buffer expected;
  TransformStats tally;
  std::unique_ptr<Resident> resident;
};

class Caller {
 public:
  Caller(Engine& engine, const Problem& problem, Buffer output)
      : engine_(engine), problem_(problem), output_(std::move(output)) {}

  void call() {
    Report report;
    if (problem_.resident) {
      made_.reset();
      auto [buffer, outcome] = problem_.resident->transform(batch_, {.arithmetic = problem_.arithmetic});
      made_ = std::move(buffer);
      report = outcome;
    } else {
      report = engine_.transform(affine(), problem_.layout, problem_.into(output_),
                                 {.arithmetic = problem_.arithmetic});
    }
    if (report.tally != problem_.tally)
      throw_error(Cause::kMismatch, "the counts or bounds differ from the reference's");
    total.backend = report.backend;
    total.seconds.merge(report.seconds);
  }

  /// Leaves the output wrong, so that the next check needs a call that wrote it.
  void check() {
    if (made_) made_->download({std::span(output_.data(), problem_.size)});
    compare_outputs(problem_.layout, problem_.into(problem_.expected), problem_.into(output_), 0);
    std::memset(output_.data(), 0, problem_.size);
  }

  [[nodiscard]] std::byte* output() const { return output_.data(); }

  Report total;

 private:
  Engine& engine_;
  const Problem& problem_;
  Batch batch_ = {Part(affine())};
  Buffer output_;
  std::unique_ptr<Resident> made_;
};

Stages divided(const Stages& total, double calls) {
  return {total.compose / calls, total.upload / calls, total.compute / calls, total.download / calls,
          total.verify / calls};
}

}  // namespace

void Trial::check_size() const {
  const double copies = 2 + (static_cast<double>(callers) * (residence == Residence::kResident ? 3 : 1));
  const double bytes =
      copies * static_cast<double>(points) * static_cast<double>(layout->layout.input_bytes());
  if (bytes <= 0.8 * static_cast<double>(get_available_memory())) return;
  throw_error(Cause::kBadArgument,
              "{} points of {} for {} callers would take {:.1f} GB, and this machine has {:.1f}", points,
              layout->name, callers, bytes / 1e9, static_cast<double>(get_available_memory()) / 1e9);
}

bool Subject::offers(Residence residence) const {
  return !is_allocated(residence) ||
         lies_in(*this, engine.allocate(RemoteEngine::kLeastSharedBytes), residence);
}

Outcome run_trial(const Subject& subject, const Trial& trial, double seconds, const std::stop_token& stop) {
  constexpr int kTurns = 5;
  const Problem problem(subject, trial);
  std::deque<Caller> callers;
  std::vector<std::function<void()>> calls;
  while (callers.size() < trial.callers) {
    Caller& caller =
        callers.emplace_back(subject.engine, problem, allocate(subject, trial.residence, problem.size));
    calls.emplace_back([&caller] { caller.call(); });
  }
  Timing().add_round(calls, 0, stop);  // Pays for pages, pools and connections.
  const Backend backend = callers.front().total.backend;
  const std::optional<Limit> limit = limit_of(backend, trial.residence, subject.address);
  std::vector<std::function<void()>> bare_calls;
  for (Caller& caller : callers) {
    caller.total = {};
    caller.check();
    if (limit) bare_calls.push_back(limit->make_call({problem.input.data(), problem.size}, caller.output()));
  }
  if (limit) Timing().add_round(bare_calls, 0, stop);

  Timing ours;
  Timing bare;
  for (int turn = 0; turn < kTurns; ++turn) {
    ours.add_round(calls, seconds / kTurns, stop);
    for (Caller& caller : callers) caller.check();
    if (limit) bare.add_round(bare_calls, seconds / kTurns, stop);
  }
  Report total;
  for (const Caller& caller : callers) total.merge(caller.total);
  const auto points = static_cast<double>(trial.points);
  Outcome outcome{trial, total.backend, ours.calls(), ours.calls_per_second() * points};
  std::ranges::transform(kPercentiles, outcome.latencies.begin(),
                         [&](int percent) { return ours.percentile(percent / 100.0); });
  outcome.stages = divided(total.seconds, static_cast<double>(ours.calls()));
  // `auto` can move to the GPU once it has worked for a while, and then the limit is another's.
  if (limit && total.backend == backend) {
    outcome.limit = limit->name;
    outcome.limit_points_per_second = bare.calls_per_second() * points;
  }
  return outcome;
}

}  // namespace vexform::bench
