#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "vexform/core/arithmetic.h"
#include "vexform/core/backend.h"
#include "vexform/core/chunk.h"
#include "vexform/core/transform.h"
#include "vexform/core/transform_stats.h"

namespace vexform {

struct Options {
  /// Divide xyzw results by w, as xyz results always are.
  bool divide = false;

  /// Round to the output type even where that loses precision, which is otherwise an error.
  bool allow_precision_loss = false;

  Arithmetic arithmetic = Arithmetic::kFloat64;

  /// For one part of a larger transform, whose caller checks the precision of the total.
  [[nodiscard]] Options with_precision_loss_allowed() const {
    Options options = *this;
    options.allow_precision_loss = true;
    return options;
  }
};

/// Seconds spent in each stage, added over chunks. Stages overlap, so they can exceed the wall time.
struct Stages {
  double compose = 0;  ///< On a server: decoding and composing the chain.
  double upload = 0;   ///< To the GPU.
  double compute = 0;
  double download = 0;  ///< From the GPU.
  double verify = 0;

  void merge(const Stages& other);
};

inline constexpr auto kStages = std::to_array<std::pair<std::string_view, double Stages::*>>({
    {"compose", &Stages::compose},
    {"upload", &Stages::upload},
    {"compute", &Stages::compute},
    {"download", &Stages::download},
    {"verify", &Stages::verify},
});

/// Measures one stage.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The outcome of a chunk, or of a whole job.
struct Report {
  TransformStats tally;
  Backend backend = Backend::kAuto;  ///< What computed it. Never kAuto once a job has finished.
  std::uint64_t verified = 0;        ///< Records compared with the reference.
  Stages seconds;

  void merge(const Report& other);
};

/// Throws if `stats` counts an overflow, or shows a loss of precision that `options` does not allow.
void check_results(const Transform& transform, const Layout& layout, const Options& options,
                   const TransformStats& stats);

/// One transform applied to many chunks, so that reading, copying and computing overlap.
///
/// `submit`, `wait` and `cancel` may be called from any threads at once. The chunks that one thread
/// submits complete in that order. A chunk's memory must stay valid until it has been waited for or
/// the job is destroyed. After an error the outputs not yet waited for are unspecified.
class Job {
 public:
  using Ticket = std::uint64_t;

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Hands over a chunk of any size. The work may or may not be done when this returns.
  Ticket submit(const Chunk& chunk);

  /// Blocks until that chunk's output is ready. At most once for each ticket.
  Report wait(Ticket ticket);

  /// Waits for every chunk left, and checks the precision of the whole. Call it last.
  Report finish();

  /// Makes pending and later calls throw Cause::kCancelled.
  void cancel();

 protected:
  Job(const Transform& transform, Layout layout, const Options& options);

  /// Blocks until a started chunk is done. Called at most once.
  using PendingResult = std::function<Report()>;

  /// Starts a checked chunk.
  virtual PendingResult start(const Chunk& chunk) = 0;

  /// Says that no more chunks will come, before those that are left are waited for.
  virtual void end_input() {}

  /// Ends the work once every chunk is done. Returns what no chunk's report has told.
  virtual Report close() = 0;

  /// Wakes whatever is blocked in `start` or a PendingResult.
  virtual void interrupt() {}

  void check_not_cancelled() const;

  [[nodiscard]] const Transform& transform() const { return transform_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Options& options() const { return options_; }

 private:
  Transform transform_;
  Layout layout_;
  Options options_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::map<Ticket, PendingResult> pending_;
  Ticket next_ticket_ = 0;
  Report total_;
};

}  // namespace vexform
