#include <iostream>

#include "vexform/client/batch/summary.h"
#include "vexform/client/cli/arguments.h"
#include "vexform/client/cli/commands.h"
#include "vexform/client/cli/wording.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::cli {

void apply_to_folder(Session& session, BatchArguments arguments) {
  batch::Options& options = arguments.options;
  const batch::OwnChains& own = options.own;
  if (arguments.chains.empty() && own.manifest.empty() && own.poses.empty() && !own.undo)
    throw_error(Cause::kBadArgument, "give a chain with -t, or --manifest, --poses or --undo");
  const Chain chain = read_chain(arguments.chains);
  session.attach(options);
  options.cull = arguments.cull.region_if_any();
  if (session.server() != nullptr) options.files_at_once = batch::files_for_a_server();
  const Stopwatch stopwatch;
  const batch::Summary summary =
      run_batch(session.engine(), chain, arguments.input, arguments.output, options);
  const double seconds = stopwatch.seconds();

  for (const std::string& note : notes_of(summary)) session.note(note);
  Json json = json_of(summary, arguments.output, options.dry_run);
  json["seconds"] = seconds;
  std::string text;
  for (const batch::Outcome& file : summary.outcomes) {
    if (file.state == batch::Outcome::kFailed) std::cerr << "failed: " << file.error << '\n';
    if (file.state == batch::Outcome::kPlanned)
      text += fmt::format("{} -> {}\n", replace_control_characters(file.input),
                          replace_control_characters(file.output));
  }
  const std::size_t done = json["done"];
  const std::size_t failed = json["failed"].size();
  text += options.dry_run
              ? fmt::format("{} files to do", json["planned"].size())
              : fmt::format("{}: {} files done", replace_control_characters(arguments.output), done);
  text += fmt::format(", {} up to date, {} {}", json["up_to_date"].dump(), failed,
                      options.dry_run ? "that cannot be" : "failed");
  if (done > 0)
    text += fmt::format("; {} vertices in {:.3f} s on {}", json["vertices"].dump(), seconds,
                        session.where(summary.backend));
  session.print(json, text + '\n', !options.dry_run);
  if (failed > 0)
    throw_error(Cause::kBadData, "{} of {} files {}", failed, summary.outcomes.size(),
                options.dry_run ? "cannot be done" : "failed");
}

}  // namespace vexform::cli
