#include "vexform/client/remote/remote_job.h"

#include "vexform/client/remote/call_stop.h"
#include "vexform/client/remote/stream.h"
#include "vexform/client/remote/tries.h"

namespace vexform::remote {
namespace {

class RemoteJob final : public Job {
 public:
  RemoteJob(Replicas& replicas, const RemoteOptions& remote, const Transform& transform, const Layout& layout,
            const Options& options, const ExecutionContext& context)
      : Job(transform, layout, options),
        task_{remote, Job::transform(), Job::layout(), options, stop_.get_token()},
        tries_(replicas),
        call_stop_(remote, context),
        on_stop_(call_stop_.token(), [this] { stop_.request_stop(); }) {}

 private:
  // A chunk that may have to be sent again.
  struct Submitted {
    Chunk chunk;
    std::uint64_t end;  // The number after that of its last record.
    std::shared_ptr<Report> report;
  };

  PendingResult start(const Chunk& chunk) override {
    check_reachable(chunk);
    const auto report = std::make_shared<Report>();
    const std::scoped_lock in_order(sending_);
    while (!submitted_.empty() && submitted_.front().end <= received()) submitted_.pop_front();
    submitted_.push_back({chunk, total_ += chunk.count, report});
    catch_up();
    return [this, report, end = total_] {
      persist([end](Stream& stream) { stream.wait_for(end); });
      return *report;
    };
  }

  // Early, so that the summary follows the last records and takes no round trip of its own.
  void end_input() override {
    const std::scoped_lock in_order(sending_);
    input_ended_ = true;
    catch_up();
  }

  Report close() override {
    Report summary;
    persist([&](Stream& stream) {
      try {
        summary = stream.finish();
      } catch (const Interruption&) {
        if (total_ == 0) throw;  // Otherwise every record is back, with its report.
      }
    });
    return summary;
  }

  void interrupt() override {
    stop_.request_stop();
    if (const auto stream = current()) stream->cancel();
  }

  std::shared_ptr<Stream> current() {
    const std::scoped_lock lock(changing_);
    return stream_;
  }

  // Of the threads that find a stream broken, the first to get here replaces it.
  void persist(const std::function<void(Stream&)>& wait) {
    for (;;) {
      const std::shared_ptr<Stream> stream = current();
      try {
        wait(*stream);
        return;
      } catch (const Interruption& interruption) {
        const std::scoped_lock in_order(sending_);
        if (stream == stream_) catch_up(interruption);
      }
    }
  }

  // Sends all that the stream lacks, on a new one if need be. It runs under `sending_`.
  void catch_up(std::optional<Interruption> broke = std::nullopt) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      for (;;) {
        if (broke) recover_from(*broke);
        try {
          if (broke || !stream_) open();
          send_the_rest();
          return;
        } catch (const Interruption& interruption) {
          broke = interruption;
        }
      }
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void recover_from(const Interruption& interruption) {
    tries_.resume_after(interruption, received(), stream_ ? stream_->records_in_doubt() : 0,
                        stop_.get_token());
  }

  [[nodiscard]] std::uint64_t received() const { return stream_ ? stream_->received() : 0; }

  void open() {
    auto stream =
        std::make_shared<Stream>(tries_.choose().link(Routing::kBalanced, task_.stop), task_, received());
    const std::scoped_lock lock(changing_);
    stream_.swap(stream);
    if (stop_.stop_requested()) stream_->cancel();
  }

  void send_the_rest() {
    const auto unsent = std::ranges::upper_bound(submitted_, stream_->sent(), {}, &Submitted::end);
    for (const auto& [chunk, end, report] : std::ranges::subrange(unsent, submitted_.end())) {
      const std::uint64_t left = end - stream_->sent();
      stream_->send(chunk.slice(layout(), chunk.count - left, left), report);
    }
    if (input_ended_) stream_->end_input();
  }

  std::stop_source stop_;
  Stream::Task task_;
  std::mutex sending_;
  Tries tries_;
  std::deque<Submitted> submitted_;
  std::uint64_t total_ = 0;
  bool input_ended_ = false;
  std::exception_ptr failure_;
  CallStop call_stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::mutex changing_;
  std::shared_ptr<Stream> stream_;
};

}  // namespace

std::unique_ptr<Job> open_stream(Replicas& replicas, const RemoteOptions& remote, const Transform& transform,
                                 const Layout& layout, const Options& options,
                                 const ExecutionContext& context) {
  return std::make_unique<RemoteJob>(replicas, remote, transform, layout, options, context);
}

}  // namespace vexform::remote
