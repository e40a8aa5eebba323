#include "vexform/client/batch/share.h"

#include <algorithm>
#include <numeric>

#include "vexform/client/batch/digest.h"
#include "vexform/client/batch/library_cache.h"
#include "vexform/client/batch/recipe.h"
#include "vexform/client/batch/undo.h"
#include "vexform/client/formats/crew.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

// Larger files go one at a time, each on every core, since some formats are held in memory.
constexpr std::uint64_t kLargeBytes = 32 << 20;

class Work {
 public:
  Work(Engine& engine, const Share& share, Journal* journal, const Pacing& pacing)
      : engine_(engine),
        share_(share),
        journal_(journal),
        libraries_(journal, share.from,
                   [this](const std::filesystem::path& path) { return get_side_file_usage(path, {}); }),
        pacing_(pacing),
        stage_(share.question ? "measuring" : "transforming") {
    for (const Share::File& file : share.files) answer_.outcomes.push_back(file.outcome);
  }

  // The largest first.
  Answer run() {
    std::vector<std::size_t> files(share_.files.size());
    std::ranges::iota(files, 0);
    std::erase_if(files, [&](std::size_t file) { return answer_.outcomes[file].state == Outcome::kFailed; });
    std::ranges::sort(files, std::greater(),
                      [&](std::size_t file) { return std::pair(entry(file).size, ~file); });
    for (const std::size_t file : files) total_ += weight_of(entry(file));
    std::atomic<std::size_t> next = 0;
    for (; next < files.size() && entry(files[next]).size > kLargeBytes; ++next) attempt(files[next], 0);
    const std::size_t workers = std::min(
        pacing_.files_at_once > 0 ? pacing_.files_at_once : get_available_cpu_count(), files.size() - next);
    formats::Crew().run([&] { return workers; },
                        [&](std::size_t /*worker*/, std::uint64_t& turn) {
                          turn = next++;
                          if (turn < files.size())
                            attempt(files[turn],
                                    std::max<std::size_t>(get_available_cpu_count() / workers, 1));
                          return turn < files.size();
                        });
    return std::move(answer_);
  }

 private:
  [[nodiscard]] const Entry& entry(std::size_t file) const { return share_.files[file].entry; }

  void attempt(std::size_t file, std::size_t threads) {
    throw_if_cancelled(share_.options.stop);
    Outcome& outcome = answer_.outcomes[file];
    formats::ApplyOptions options = share_.options;
    options.threads = threads;
    const UndoRecord undo(entry(file).undo_record);
    if (!formats::takes_columns(outcome.input)) options.read.columns.clear();
    double shown = 0;
    const auto show = [&](std::string_view stage, double share) {
      const std::scoped_lock lock(mutex_);
      if (!share_.options.on_progress || stage != stage_ || share <= shown) return;
      share_.options.on_progress(
          stage, (done_ += (share - std::exchange(shown, share)) * weight_of(entry(file))) / total_);
    };
    if (options.on_progress) options.on_progress = show;
    try {
      undo.apply_to(options);
      share_.question ? measure(entry(file), *share_.question, options)
                      : apply(entry(file), undo, outcome, std::move(options));
    } catch (const std::exception& failure) {
      const auto* error = dynamic_cast<const Error*>(&failure);
      constexpr std::array kOfAll = {Cause::kCancelled, Cause::kUnavailable, Cause::kDenied};
      if (error != nullptr && std::ranges::contains(kOfAll, error->cause())) throw;
      outcome.state = Outcome::kFailed;
      outcome.error =
          dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "out of memory" : failure.what();
      if (!outcome.error.contains(replace_control_characters(outcome.input)))
        outcome.error.insert(0, replace_control_characters(outcome.input) + ": ");
      if (journal_ != nullptr &&
          journal_->get_usage(share_.to / outcome.output, outcome) == formats::FileUsage::kThisOutput)
        outcome.error += ". Its output from an earlier run remains";
    }
    show(stage_, 1);
  }

  void measure(const Entry& entry, const Share::Question& question, const formats::ApplyOptions& options) {
    const Chain chain = Chain(entry.own).matrix(question.so_far.matrix(), question.so_far.projective());
    const Measurement part =
        formats::measure_file(engine_, chain, share_.from / entry.name, question.centroid, options);
    const std::scoped_lock lock(mutex_);
    answer_.measured.merge(part);
  }

  // Follows links. The output directory may itself be below the input directory.
  [[nodiscard]] bool is_among_inputs(const std::filesystem::path& path) const {
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(path);
    return formats::lies_within(resolved, share_.from) &&
           !(formats::lies_within(share_.to, share_.from) && formats::lies_within(resolved, share_.to));
  }

  [[nodiscard]] formats::FileUsage get_side_file_usage(const std::filesystem::path& path,
                                                       const Outcome& outcome) const {
    return is_among_inputs(path) ? formats::FileUsage::kReserved : journal_->get_usage(path, outcome);
  }

  void check_output_is_writable(const Outcome& outcome, formats::Existing existing) const {
    const std::filesystem::path output = share_.to / outcome.output;
    const bool exists = static_cast<bool>(formats::stamp_of(output));
    if (((exists || outcome.output.contains('/')) && is_among_inputs(output)) ||
        (exists && std::filesystem::canonical(output) ==
                       std::filesystem::weakly_canonical(share_.from / outcome.input)))
      throw_error(Cause::kSystem, "its output would be among the inputs");
    if (!exists || existing == formats::Existing::kReplace) return;
    const formats::FileUsage usage = journal_->get_usage(output, outcome);
    if (usage == formats::FileUsage::kThisOutput) return;
    throw_error(Cause::kSystem, "{} exists, and {}; pass --force to replace it",
                replace_control_characters(output.string()),
                usage == formats::FileUsage::kUnknown ? "is not as this folder's report left it"
                                                      : "was made from another input");
  }

  void apply(const Entry& entry, const UndoRecord& undo, Outcome& outcome, formats::ApplyOptions options) {
    const Chain chain = undo.ignores_common_chain() ? entry.own : Chain(entry.own).then(share_.chain);
    std::optional<Transform> fixed;
    if (share_.together) fixed = chain.compose(make_replay_callback(*share_.together));
    const std::string recipe = fixed ? recipe_for(*fixed, options) : recipe_for(chain, options);
    const Journal::Status status = journal_->get_status(outcome, recipe);
    if (status == Journal::Status::kUpToDate && libraries_.are_libraries_up_to_date(outcome.output)) {
      outcome.state = Outcome::kUpToDate;
      return;
    }
    check_output_is_writable(outcome, options.existing);
    if (pacing_.dry_run) return;
    const std::filesystem::path input = share_.from / outcome.input;
    const std::filesystem::path output = share_.to / outcome.output;
    options.reach = std::ranges::count(outcome.input, '/');
    options.has_canonical_directories = options.reach == 0;
    options.get_file_usage = [&](const std::filesystem::path& path) {
      return path == output ? journal_->get_usage(path, outcome) : get_side_file_usage(path, outcome);
    };
    options.shared_libraries = &libraries_;
    bool keeps_output = false;
    options.before_commit = [&](formats::Applied applied, const std::filesystem::path& temporary) {
      undo.check_result(applied);
      const std::string digest = compute_file_digest(temporary, options.threads);
      keeps_output = status == Journal::Status::kUpToDateInVersion1 &&
                     digest == compute_file_digest(output, options.threads);
      if (keeps_output) applied.written[output] = formats::stamp_of(output);
      journal_->record_done(
          outcome, recipe, applied,
          {{"digest", digest},
           {"undo", make_undo_record(options, applied, formats::needs_conversion(input, output))}});
      return !keeps_output;
    };
    if (options.reach > 0) formats::ensure_directory_exists(output.parent_path(), input.parent_path());
    formats::Applied applied = fixed ? apply_file(engine_, *fixed, input, output, options)
                                     : apply_file(engine_, chain, input, output, options);
    outcome.state = keeps_output ? Outcome::kUpToDate : Outcome::kDone;
    if (keeps_output) return;
    outcome.vertices = applied.input.vertices;
    outcome.notes = std::move(applied.notes);
    const std::scoped_lock lock(mutex_);
    if (applied.report.backend != Backend::kAuto) answer_.backend = applied.report.backend;
  }

  Engine& engine_;
  const Share& share_;
  Journal* journal_;
  LibraryCache libraries_;
  Pacing pacing_;
  std::string_view stage_;
  Answer answer_;
  std::mutex mutex_;
  double done_ = 0;
  double total_ = 0;
};

}  // namespace

Answer work_through(Engine& engine, const Share& share, Journal* journal, const Pacing& pacing) {
  return Work(engine, share, journal, pacing).run();
}

Answer do_share(Engine& engine, const Share& share) {
  constexpr Pacing kOneAtATime = {1};  // A process is given as many shares as it has threads for.
  if (share.question) return work_through(engine, share, nullptr, kOneAtATime);
  Journal shard(share.from, share.to, Journal::Shard{share.name});
  Answer answer = work_through(engine, share, &shard, kOneAtATime);
  for (Outcome& file : answer.outcomes) {
    if (file.state == Outcome::kUpToDate) shard.recall(file);  // An earlier try did it.
  }
  return answer;
}

}  // namespace vexform::batch
