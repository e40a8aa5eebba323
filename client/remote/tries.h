#pragma once

#include "vexform/client/remote/connection.h"
#include "vexform/client/remote/interruption.h"

namespace vexform::remote {

/// The tries at one piece of work. They go in rounds of every server, with a growing pause between rounds.
class Tries {
 public:
  explicit Tries(Replicas& replicas) : candidates_(replicas.all()), turn_(replicas.take_turn()) {}
  explicit Tries(Connection& only) : only_(&only), candidates_(&only_, 1) {}
  Tries(const Tries&) = delete;
  Tries& operator=(const Tries&) = delete;

  /// For the next try.
  Connection& choose();

  /// Returns when it is time for the next. Throws a plain Error if there is to be none, or if `stop` is asked
  /// for.
  void recover_from(const Interruption& interruption, const std::stop_token& stop);

  /// The same for a transform, which throws Unfinished. Its patience starts anew whenever `done` has grown.
  void resume_after(const Interruption& interruption, std::uint64_t done, std::uint64_t in_doubt,
                    const std::stop_token& stop);

  /// Calls `attempt(Connection&)` until it is not interrupted.
  template <class Attempt>
  decltype(auto) run(const std::stop_token& stop, const Attempt& attempt) {
    for (;;) {
      try {
        return attempt(choose());
      } catch (const Interruption& interruption) {
        recover_from(interruption, stop);
      }
    }
  }

 private:
  [[nodiscard]] bool may_go_on() const;
  void begin_round();

  Connection* only_ = nullptr;
  std::span<Connection* const> candidates_;
  std::size_t turn_ = 0;
  Connection* chosen_ = nullptr;

  // Of this round.
  std::vector<Connection*> tried_;
  std::string complaints_;
  std::optional<std::chrono::milliseconds> invitation_;

  int rounds_ = 0;
  std::uint64_t done_ = 0;
  std::optional<Stopwatch> since_progress_;
  std::optional<Stopwatch> since_answer_;
};

}  // namespace vexform::remote
