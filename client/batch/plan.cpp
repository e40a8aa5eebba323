#include "vexform/client/batch/plan.h"

#include "vexform/client/batch/manifest.h"
#include "vexform/client/batch/poses.h"
#include "vexform/client/batch/undo.h"
#include "vexform/client/formats/side_files.h"
#include "vexform/client/formats/target.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

namespace fs = std::filesystem;

// Keeps the entries that have a chain, and adds one that fails for each chain that has no file.
void keep_listed(std::map<std::string, Chain> chains, const Globs& globs, std::vector<Entry>& entries,
                 Summary& summary) {
  if (chains.empty()) throw_error(Cause::kBadData, "no file is given a chain");
  const std::size_t left_out = std::erase_if(
      entries, [&](const Entry& entry) { return entry.error.empty() && !chains.contains(entry.name); });
  if (left_out > 0)
    summary.notes.push_back(fmt::format("{} files have no chain of their own, and were left out", left_out));
  for (Entry& entry : entries) {
    if (auto chain = chains.extract(entry.name)) entry.own = std::move(chain.mapped());
  }
  for (const auto& [name, chain] : chains) {
    if (is_chosen(name, globs))
      entries.push_back(
          {.name = name,
           .error = fmt::format("{}: it is listed, and is not a mesh or a cloud in the input folder",
                                replace_control_characters(name))});
  }
}

void check_options(const Options& options) {
  const OwnChains& own = options.own;
  if (static_cast<int>(!own.manifest.empty()) + static_cast<int>(!own.poses.empty()) +
          static_cast<int>(own.undo) >
      1)
    throw_error(Cause::kBadArgument, "give only one of --manifest, --poses and --undo");
  if ((!own.calibration.empty() || own.scanner_poses) &&
      (own.poses.empty() || (!own.calibration.empty() && own.scanner_poses)))
    throw_error(Cause::kBadArgument,
                "--calibration and --scanner-poses are for --poses, and only one can be right");
  if (!options.extension.empty()) formats::check_writable(fs::path("*").replace_extension(options.extension));
}

}  // namespace

Plan::Plan(const fs::path& from, const fs::path& to, const Chain& chain, const Options& options) {
  check_options(options);
  if (from == to) throw_error(Cause::kBadArgument, "the output folder must not be the input folder");
  const auto list = [&](const Globs& globs, std::vector<std::string>& notes) {
    std::vector<Entry> found = list_inputs(from, to, globs, notes);
    for (const fs::path& own : {options.own.manifest, options.own.poses, options.own.calibration}) {
      if (!own.empty())
        std::erase_if(found, [name = fs::weakly_canonical(own).lexically_relative(from)](const Entry& entry) {
          return entry.name == name;
        });
    }
    return found;
  };
  entries = list(options.globs, summary.notes);
  if (entries.empty())
    throw_error(
        Cause::kBadData, "{} holds no mesh or cloud{}", replace_control_characters(from.string()),
        options.globs.include.empty() ? "" : " that --include matches; it takes one pattern, and may repeat");
  if (!options.own.manifest.empty())
    keep_listed(read_manifest(options.own.manifest, from), options.globs, entries, summary);
  if (options.own.undo)
    keep_listed(plan_undo(from, chain, options, entries), options.globs, entries, summary);
  if (std::vector<std::string> unused; !options.own.poses.empty())
    summary.notes.push_back(assign_poses(options.own, list({}, unused), entries));

  std::map<std::string, std::size_t> claims;
  for (const Entry& entry : entries) {
    const std::string output = options.extension.empty()
                                   ? entry.name
                                   : fs::path(entry.name).replace_extension(options.extension).string();
    summary.outcomes.push_back({entry.name, output, Outcome::kPlanned, entry.error});
    ++claims[output];
  }
  for (Outcome& file : summary.outcomes) {
    if (claims[file.output] > 1)
      file.error =
          fmt::format("{}: another input would be written to {} too", replace_control_characters(file.input),
                      replace_control_characters(file.output));
    if (!file.error.empty()) file.state = Outcome::kFailed;
  }
}

}  // namespace vexform::batch
