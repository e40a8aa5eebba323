#include "vexform/client/batch/batch.h"

#include <algorithm>

#include "vexform/client/batch/plan.h"
#include "vexform/client/batch/recipe.h"
#include "vexform/client/batch/spreading.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

namespace fs = std::filesystem;

fs::path folder_at(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, error) / "x", error).parent_path();
  if (error)
    throw_error(Cause::kSystem, "cannot use the folder {}: {}", quote(path.string()), error.message());
  return whole;
}

class Run {
 public:
  Run(Engine& engine, const Chain& chain, const fs::path& from, const fs::path& to, const Options& options)
      : engine_(engine),
        options_(options),
        all_{"", folder_at(from), folder_at(to), chain, static_cast<const formats::ApplyOptions&>(options)} {
    Plan plan(all_.from, all_.to, chain, options);
    summary_.notes = std::move(plan.summary.notes);
    for (std::size_t file = 0; file < plan.entries.size(); ++file)
      all_.files.push_back({std::move(plan.entries[file]), std::move(plan.summary.outcomes[file])});
  }

  Summary run() {
    recipe_for(all_.chain, options_);  // A bad chain is no file's fault.
    if (!options_.dry_run) formats::ensure_directory_exists(all_.to, all_.from, 1);
    Journal journal(all_.from, all_.to, options_.dry_run);
    if (!options_.dry_run) formats::remove_abandoned_temporary_files(all_.to);
    if (options_.together) measure_together();
    // For a cluster, this only finds what is left to do.
    const bool spreads = options_.cluster != nullptr && !options_.dry_run;
    const auto is_planned = [](const Share::File& file) { return file.outcome.state == Outcome::kPlanned; };
    for (const bool last_try : {false, true}) {
      take(work_through(engine_, all_, &journal, {options_.files_at_once, options_.dry_run || spreads}));
      if (!spreads) break;
      take(spread(all_, *options_.cluster, last_try));
      journal.absorb_shards();
      formats::remove_abandoned_temporary_files(all_.to);
      if (std::ranges::none_of(all_.files, is_planned)) break;
    }
    for (Share::File& file : all_.files) {
      if (file.outcome.state == Outcome::kFailed && !options_.dry_run) journal.record_failure(file.outcome);
      summary_.outcomes.push_back(std::move(file.outcome));
    }
    if (!options_.dry_run) journal.compact();
    return std::move(summary_);
  }

 private:
  Measurement take(Answer answer) {
    for (std::size_t file = 0; file < all_.files.size(); ++file)
      all_.files[file].outcome = std::move(answer.outcomes[file]);
    if (answer.backend != Backend::kAuto) summary_.backend = answer.backend;
    return answer.measured;
  }

  // Takes the measurements that the common chain asks for, of all files as their own chains leave them.
  void measure_together() {
    if (std::ranges::any_of(all_.files, [](const Share::File& file) { return file.entry.own.measures(); }))
      throw_error(Cause::kBadChain, "with --together, a file's own chain cannot measure");
    std::vector<Measurement> answers;
    (void)all_.chain.compose([&](const Transform& so_far, Centroid centroid) {
      all_.question = {so_far, centroid};
      const Measurement total =
          take(options_.cluster != nullptr ? spread(all_, *options_.cluster, false)
                                           : work_through(engine_, all_, nullptr, {options_.files_at_once}));
      const Outcome& first = all_.files.at(0).outcome;
      if (total.points == 0 && first.state == Outcome::kFailed)
        throw_error(Cause::kBadData, "no file could be measured. {}", first.error);
      return answers.emplace_back(total);
    });
    all_.question.reset();
    all_.together = std::move(answers);
  }

  Engine& engine_;
  const Options& options_;
  Share all_;
  Summary summary_;
};

}  // namespace

std::size_t files_for_a_server() { return std::max<std::size_t>(get_available_cpu_count(), 16); }

Summary run_batch(Engine& engine, const Chain& chain, const fs::path& from, const fs::path& to,
                  const Options& options) {
  return Run(engine, chain, from, to, options).run();
}

}  // namespace vexform::batch
