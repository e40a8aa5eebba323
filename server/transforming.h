#pragma once

#include <deque>

#include "vexform/server/intake.h"

namespace vexform::server {

/// Pieces on their way through a job, from where they lie to a pooled buffer or the client's memory.
class Transforming {
 public:
  struct Result {
    std::uint64_t first_record;
    Report report;
    grpc::Slice data;  ///< Empty if the output is in shared memory.
  };

  Transforming(Intake& intake, const Transform& transform);

  void submit(std::vector<Piece> pieces);

  [[nodiscard]] std::size_t pending() const { return started_.size(); }

  /// Waits for the oldest piece.
  Result next();

  Report finish() { return job_->finish(); }

 private:
  struct Started {
    Piece piece;
    BufferPool::Lease output;
    std::vector<std::byte> mended_output;
    std::vector<Job::Ticket> tickets;
  };

  void start(Started& started);

  Intake& intake_;
  std::deque<Started> started_;
  std::unique_ptr<Job> job_;  // Last, so that it stops before its buffers go.
};

}  // namespace vexform::server
