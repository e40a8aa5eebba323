#pragma once

#include "vexform/client/batch/journal.h"
#include "vexform/client/batch/listing.h"

// Some or all of the files of a batch, for one process to do.

namespace vexform::batch {

struct Share {
  /// What the common chain asks of every file, as its own chain leaves it.
  struct Question {
    Transform so_far;
    Centroid centroid;
  };

  struct File {
    Entry entry;
    Outcome outcome;
  };

  std::string name;  ///< The same if it is done again, after its process has died.
  std::filesystem::path from;
  std::filesystem::path to;
  Chain chain;
  formats::ApplyOptions options;
  std::vector<File> files;

  /// If the files are measured as one set: the answers to the chain's questions.
  std::optional<std::vector<Measurement>> together;

  /// If set, the files are measured and not transformed.
  std::optional<Question> question;
};

struct Answer {
  std::vector<Outcome> outcomes;
  Measurement measured;
  Backend backend = Backend::kAuto;
};

/// Other processes, which see the folders by the same paths.
struct Cluster {
  /// With no answer if the share keeps ending the processes that try it.
  using OnAnswer = std::function<void(std::size_t share, std::optional<Answer>)>;

  std::size_t width = 0;  ///< How many shares it can do at once.

  /// Has `do_share` called for each, and passes on the answers one at a time.
  std::function<void(const std::vector<Share>&, const OnAnswer&)> run;
};

/// For a process of a cluster. Its files go into a shard of the report, so none is done twice.
Answer do_share(Engine& engine, const Share& share);

struct Pacing {
  std::size_t files_at_once = 0;  ///< As in Options, as is the next.
  bool dry_run = false;
};

/// Does the files that have not failed. `journal` is needed unless there is a question.
Answer work_through(Engine& engine, const Share& share, Journal* journal, const Pacing& pacing);

/// What a file costs, in bytes. Opening one takes about as long as reading 100 kB.
inline double weight_of(const Entry& entry) { return static_cast<double>(entry.size + 100'000); }

}  // namespace vexform::batch
