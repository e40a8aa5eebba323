#include "vexform/client/batch/undo.h"

#include "vexform/client/batch/journal.h"
#include "vexform/client/batch/recipe.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

using formats::Json;

Json describe_options(const formats::ApplyOptions& options) {
  Json json = Json::object();
  if (!options.read.columns.empty()) json["columns"] = options.read.columns;
  if (options.read.bake) json["bake"] = true;
  if (options.read.move_viewpoint) json["viewpoint"] = true;
  if (options.divide) json["divide"] = true;
  return json;
}

// A version 1 line has no options, but its recipe is a digest of them and of the chain.
Json reconstruct_version1_record(const Json& line, const Transform& transform, const Chain& chain,
                                 formats::ApplyOptions options) {
  const std::string recipe = line.value("recipe", "");
  if (!formats::takes_columns(line.at("input").get<std::string>())) options.read.columns.clear();
  const bool chain_is_original = recipe_for(chain, options) == recipe;
  if (!chain_is_original && recipe_for(transform, options) != recipe) {
    if (recipe_for(transform, {}) != recipe) {
      throw_error(
          Cause::kBadData,
          "its report line, of version 1, does not say which options were used. Repeat the original -t and "
          "options with --undo; they are checked against the line's recipe");
    }
    options = {};
  }
  const bool converted =
      formats::needs_conversion(line.at("input").get<std::string>(), line.at("output").get<std::string>());
  Json record = converted ? Json{{"converted", true}} : describe_options(options);
  record.update(
      {{"version1", true}, {"ignores_chain", chain_is_original}, {"keep_zeros", options.read.keep_zeros}});
  if (options.cull) record["culled"] = true;
  const auto is_crs_note = [](const Json& note) {
    return note.get<std::string>().starts_with("the coordinate system was dropped");
  };
  if (options.read.crs.choice >= formats::Crs::kDrop ||
      std::ranges::any_of(line.value("notes", Json::array()), is_crs_note))
    record["crs_lost"] = true;
  return record;
}

Chain plan_entry(const Json& line, const Chain& chain, const formats::ApplyOptions& options, Entry& entry) {
  const Matrix matrix = line.at("matrix").at("rows");
  const Json record = line.contains("undo")
                          ? line.at("undo")
                          : reconstruct_version1_record(line, Transform(matrix), chain, options);
  if (record.contains("culled"))
    throw_error(Cause::kBadData, "points were culled from it, which cannot be undone");
  if (record.contains("crs_lost") && options.read.crs.choice == formats::Crs::kAuto) {
    throw_error(
        Cause::kBadData,
        "its coordinate system was dropped, and a report of version 1 does not hold it. Name it with --crs "
        "FILE.wkt, or pass --crs drop");
  }
  entry.undo_record = formats::line_of(record);
  return Chain().inverse(Chain().matrix(matrix, matrix[3] != kIdentity[3]));
}

}  // namespace

Json make_undo_record(const formats::ApplyOptions& options, const formats::Applied& applied, bool converted) {
  Json json = converted ? Json{{"converted", true}} : describe_options(options);
  const formats::Description& input = applied.input;
  if (!converted && !input.inferred_columns.empty()) json["columns"] = input.inferred_columns;
  if (options.read.version1_fields_only) json["version1"] = true;
  if (applied.no_return_count > 0) json["no_returns"] = applied.no_return_count;
  if (applied.culled > 0) json["culled"] = true;
  if (input.removed_crs) {
    json["crs"] = {{"wkt_flag", input.removed_crs->has_wkt_flag}, {"records", Json::array()}};
    for (const std::string& record : input.removed_crs->records)
      json["crs"]["records"].push_back(percent_encoded(record));
  }
  return json;
}

std::map<std::string, Chain> plan_undo(const std::filesystem::path& directory, const Chain& chain,
                                       const formats::ApplyOptions& options, std::vector<Entry>& entries) {
  if (!formats::stamp_of(directory / kReportName))
    throw_error(Cause::kBadArgument, "--undo: {} has no {}", replace_control_characters(directory.string()),
                kReportName);
  const Journal journal({}, directory, true);
  std::map<std::string, Chain> inverses;
  for (Entry& entry : entries) {
    if (!journal.has_written(entry.name)) continue;
    Chain& inverse = inverses[entry.name];
    try {
      const std::optional<Json> line = journal.find_line_that_wrote(entry.name);
      if (!line)
        throw_error(Cause::kBadData, "it has been modified since the batch wrote it, so it cannot be undone");
      inverse = plan_entry(*line, chain, options, entry);
    } catch (const std::exception& error) {
      entry.error = fmt::format("{}: {}", replace_control_characters(entry.name), error.what());
    }
  }
  return inverses;
}

UndoRecord::UndoRecord(std::string_view text) : json_(text.empty() ? Json() : Json::parse(text)) {}

bool UndoRecord::ignores_common_chain() const {
  return json_.is_object() && json_.value("ignores_chain", false);
}

void UndoRecord::apply_to(formats::ApplyOptions& options) const {
  if (json_.is_null()) return;
  formats::ReadOptions& read = options.read;
  read.keep_zeros = json_.contains("no_returns") || json_.value("keep_zeros", false);
  read.move_zeros = !read.keep_zeros;
  read.version1_fields_only = json_.contains("version1");
  if (json_.contains("converted")) return;  // The recorded options were about another format.
  read.columns = json_.value("columns", std::vector<std::string>());
  read.bake = json_.contains("bake");
  read.move_viewpoint = json_.contains("viewpoint");
  options.divide = json_.contains("divide");
  if (read.crs.choice != formats::Crs::kAuto) return;
  read.crs.choice = json_.contains("crs") ? formats::Crs::kRestore : formats::Crs::kKeep;
  if (!json_.contains("crs")) return;
  read.crs.has_wkt_flag = json_.at("crs").at("wkt_flag");
  for (const Json& record : json_.at("crs").at("records"))
    read.crs.records.push_back(percent_decoded(record.get<std::string>()));
}

void UndoRecord::check_result(const formats::Applied& applied) const {
  if (!json_.contains("no_returns") || json_.at("no_returns") == applied.no_return_count) return;
  throw_error(Cause::kBadData,
              "it has {} points at 0, 0, 0, of which only {} are no-returns. They cannot be told apart, so "
              "it cannot be undone",
              applied.no_return_count, json_.at("no_returns").dump());
}

}  // namespace vexform::batch
