#include "vexform/client/batch/summary.h"

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {

formats::Json json_of(const Summary& summary, const std::filesystem::path& to, bool dry_run) {
  using formats::Json;
  std::array<std::size_t, 4> counts{};
  std::uint64_t vertices = 0;
  Json failures = Json::array();
  Json planned = Json::array();
  for (const Outcome& file : summary.outcomes) {
    ++counts[file.state];
    vertices += file.vertices;
    if (file.state == Outcome::kFailed) failures.push_back({{"input", file.input}, {"error", file.error}});
    if (file.state == Outcome::kPlanned) planned.push_back({{"input", file.input}, {"output", file.output}});
  }
  Json json = {{"done", counts[Outcome::kDone]},
               {"up_to_date", counts[Outcome::kUpToDate]},
               {"failed", failures},
               {"vertices", vertices},
               {"backend", counts[Outcome::kDone] > 0 ? Json(name_of(summary.backend)) : Json()},
               {"report", (to / kReportName).string()},
               {"notes", notes_of(summary)}};
  if (dry_run) json["planned"] = planned;
  return json;
}

std::vector<std::string> notes_of(const Summary& summary) {
  constexpr std::size_t kMostNotes = 10;
  std::vector<std::string> notes = summary.notes;
  std::map<std::string_view, std::vector<const Outcome*>> files_of;
  for (const Outcome& file : summary.outcomes) {
    for (const std::string& note : file.notes) files_of[note].push_back(&file);
  }
  for (const auto& [note, files] : files_of) {
    if (notes.size() == summary.notes.size() + kMostNotes) {
      notes.emplace_back("the report has more notes");
      break;
    }
    notes.push_back(fmt::format("{}{}: {}", replace_control_characters(files[0]->input),
                                files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "", note));
  }
  return notes;
}

}  // namespace vexform::batch
