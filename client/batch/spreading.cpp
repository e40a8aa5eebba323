#include "vexform/client/batch/spreading.h"

#include <algorithm>

#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

// A share this heavy takes some tenths of a second, far more than a scheduler spends on it.
constexpr double kMostWeight = 128 << 20;
constexpr double kSharesForEach = 4;  // So that the processes finish at about the same time.

// The numbers of each share's files, the largest first.
std::vector<std::vector<std::size_t>> grouped(const Share& all, std::size_t width, bool alone,
                                              double& total) {
  std::vector<std::size_t> files;
  for (std::size_t file = 0; file < all.files.size(); ++file) {
    if (all.files[file].outcome.state != Outcome::kPlanned) continue;
    files.push_back(file);
    total += weight_of(all.files[file].entry);
  }
  std::ranges::stable_sort(files, std::greater(),
                           [&](std::size_t file) { return all.files[file].entry.size; });
  const double most =
      std::min(kMostWeight, total / (kSharesForEach * static_cast<double>(std::max<std::size_t>(width, 1))));
  std::vector<std::vector<std::size_t>> groups;
  for (double weight = most; const std::size_t file : files) {
    if (weight >= most || alone) {
      groups.emplace_back();
      weight = 0;
    }
    groups.back().push_back(file);
    weight += weight_of(all.files[file].entry);
  }
  return groups;
}

}  // namespace

Answer spread(const Share& all, const Cluster& cluster, bool last_try) {
  double total = 0;
  const auto groups = grouped(all, cluster.width, last_try, total);
  std::vector<Share> shares;
  for (const std::vector<std::size_t>& group : groups) {
    shares.push_back(
        {random_token(), all.from, all.to, all.chain, all.options, {}, all.together, all.question});
    for (const std::size_t file : group) shares.back().files.push_back(all.files[file]);
  }
  Answer whole;
  for (const Share::File& file : all.files) whole.outcomes.push_back(file.outcome);
  double done = 0;
  cluster.run(shares, [&](std::size_t share, std::optional<Answer> answer) {
    for (std::size_t i = 0; const std::size_t file : groups.at(share)) {
      Outcome& outcome = whole.outcomes[file];
      done += weight_of(all.files[file].entry);
      if (answer) outcome = std::move(answer->outcomes.at(i++));
      if (answer || (!last_try && !all.question)) continue;
      outcome.state = Outcome::kFailed;
      outcome.error = fmt::format("{}: every worker that was given it has died",
                                  replace_control_characters(outcome.input));
    }
    if (answer) whole.measured.merge(answer->measured);
    if (answer && answer->backend != Backend::kAuto) whole.backend = answer->backend;
    if (all.options.on_progress)
      all.options.on_progress(all.question ? "measuring" : "transforming", done / total);
  });
  return whole;
}

}  // namespace vexform::batch
