#pragma once

#include "vexform/core/error.h"

namespace vexform {

/// A transform that lost its server for good. Records are counted from the start of the call or the job.
/// The first `done` are transformed. The next `in_doubt` were being overwritten in shared memory, and each of
/// their bytes may or may not have been. The inputs of the rest are as they were.
class Unfinished : public Error {
 public:
  Unfinished(const Error& reason, std::uint64_t done, std::uint64_t in_doubt)
      : Error(reason.cause(), reason.what() + extent(done, in_doubt)),
        reason(reason),
        done(done),
        in_doubt(in_doubt) {}

  Error reason;
  std::uint64_t done;
  std::uint64_t in_doubt;

 private:
  static std::string extent(std::uint64_t done, std::uint64_t in_doubt) {
    if (in_doubt == 0) return done > 0 ? fmt::format(". The first {} records are done", done) : "";
    return fmt::format(
        ". Records {} to {} were being transformed in place, and are in doubt; those before are done", done,
        done + in_doubt - 1);
  }
};

}  // namespace vexform
