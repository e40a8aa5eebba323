#include "vexform/client/batch/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ranges>

#include "vexform/client/batch/digest.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

using formats::Json;
using formats::Stamp;

constexpr int kVersion = 2;
constexpr std::string_view kShardPrefix = ".vexform-report-";

bool is_torn(std::string_view text) { return !text.empty() && !text.ends_with('\n'); }

// It does not change while shards are written, so a process reads it once for all its shares.
std::shared_ptr<const Journal> load_shared_report(const std::filesystem::path& from,
                                                  const std::filesystem::path& to) {
  static std::mutex mutex;
  static std::tuple<std::filesystem::path, std::filesystem::path, Stamp> key;
  static std::shared_ptr<const Journal> report;
  const std::scoped_lock lock(mutex);
  if (const std::tuple now(from, to, formats::stamp_of(to / kReportName)); !report || key != now) {
    report = std::make_shared<const Journal>(from, to, true);
    key = now;
  }
  return report;
}

// A file's name as JSON can hold it. One that is not UTF-8 is escaped as in a URL, after a slash.
std::string spell_name(const std::string& name) {
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 128; });
  if (is_ascii || Json::parse(formats::line_of(name)) == name) return name;
  return fmt::format("/{}", percent_encoded(name));
}

std::string name_spelled(const std::string& spelling) {
  return spelling.starts_with('/') ? percent_decoded(spelling.substr(1)) : spelling;
}

Json stamps_below(const std::filesystem::path& folder, const std::map<std::filesystem::path, Stamp>& stamps) {
  Json json = Json::object();
  for (const auto& [path, stamp] : stamps)
    json[spell_name(path.lexically_relative(folder).string())] =
        stamp ? Json{stamp.size, stamp.nanoseconds} : Json();
  return json;
}

std::map<std::string, Stamp> stamps_in(const Json& json) {
  std::map<std::string, Stamp> stamps;
  for (auto item = json.begin(); item != json.end(); ++item)
    stamps[name_spelled(item.key())] = item->is_null() ? Stamp() : Stamp{item->at(0), item->at(1)};
  return stamps;
}

Json line_for(const Outcome& file, const char* outcome) {
  return {{"version", kVersion},
          {"input", spell_name(file.input)},
          {"output", spell_name(file.output)},
          {"outcome", outcome}};
}

}  // namespace

Journal::Journal(Path from, Path to, bool read_only) : from_(std::move(from)), to_(std::move(to)) {
  if (!read_only) open_locked(to_ / kReportName, false);
  torn_ = is_torn(read_lines(to_ / kReportName));
  absorb_shards();
}

Journal::Journal(Path from, Path to, const Shard& shard)
    : from_(std::move(from)), to_(std::move(to)), report_(load_shared_report(from_, to_)) {
  const Path path = to_ / fmt::format("{}{}.jsonl", kShardPrefix, shard.name);
  open_locked(path, true);
  torn_ = is_torn(read_lines(path));
  find_own_sources();
}

Journal::SourceId Journal::identify_source(const Path& from, const Path& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) return {};
  return {from.lexically_relative(to), status.st_ino, formats::get_birth_time(from)};
}

// A directory is the same if it is in the same place relative to the outputs, or has been renamed. An inode
// number can be reused, so it needs the birth time too, or else an input that has not changed.
void Journal::find_own_sources() {
  if (from_.empty()) return;
  for (const Line& line : lines_) {
    if (is_from_this_source(line)) continue;
    const auto has_unchanged_input = [&] {
      const auto stamp = line.read.find(line.input);
      return stamp != line.read.end() && formats::stamp_of(from_ / line.input).strict() == stamp->second;
    };
    const SourceId& id = line.source;
    const bool same_inode = id.inode == source_.inode && id.birth_time == source_.birth_time;
    if (id.relative_path == source_.relative_path || (same_inode && id.birth_time != 0) ||
        ((same_inode || id.relative_path.empty()) && has_unchanged_input()))
      own_sources_.insert(id);
  }
}

void Journal::open_locked(const Path& path, bool waits) {
  file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!file_) throw_errno_error("open", path);
  if (flock(file_.get(), waits ? LOCK_EX : LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw_error(Cause::kSystem, "another batch is writing to {}", replace_control_characters(to_.string()));
}

std::string Journal::read_lines(const Path& path) {
  if (!formats::stamp_of(path)) return {};
  const formats::InputFile file(path);
  std::string text = file.head(file.size());
  for (const std::string_view line : split(text, "\r\n"))
    with_error_context(replace_control_characters(path.string()), [&] { read_line(line); });
  return text;
}

void Journal::absorb_shards() {
  std::error_code error;
  for (std::filesystem::directory_iterator item(to_, error), end; !error && item != end;
       item.increment(error)) {
    if (!item->path().filename().native().starts_with(kShardPrefix)) continue;
    const FileDescriptor shard(file_ ? open(item->path().c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW) : -1);
    if (shard) flock(shard.get(), LOCK_EX);
    const std::string text = read_lines(item->path());
    if (!shard) continue;
    write_text(is_torn(text) ? text + '\n' : text);
    unlink(item->path().c_str());
  }
  find_own_sources();
}

void Journal::recall(Outcome& file) const {
  const Json json = Json::parse(latest_.at(file.output)->text);
  file.state = Outcome::kDone;
  file.vertices = json.at("vertices");
  file.notes = json.at("notes");
}

void Journal::read_line(std::string_view text) {
  const Json json = Json::parse(text, nullptr, false);
  outdated_ = outdated_ || json.is_discarded();
  if (json.is_discarded()) return;  // A crash cut it short.
  try {
    if (json.at("version").get<int>() > kVersion)
      throw_error(Cause::kBadData, "it is from a later version of vexform");
    Line& line = lines_.emplace_back(std::string(text), name_spelled(json.at("input")),
                                     name_spelled(json.at("output")),
                                     json.at("outcome") == "done" ? json.value("recipe", "") : "");
    line.wrote = stamps_in(json.at("wrote"));
    if (json.contains("read")) line.read = stamps_in(json.at("read"));
    for (const Json& library : json.value("libraries", Json::array()))
      line.libraries.push_back(name_spelled(library));
    if (const auto source = json.find("source"); source != json.end())
      line.source = {name_spelled(source->at(0)), source->at(1), source->at(2)};
    if (json.contains("matrix") && line.wrote.contains(line.output)) versions_[line.output].push_back(&line);
    for (const auto& file : line.wrote) writers_[file].push_back(&line);
    outdated_ = !latest_.insert_or_assign(line.output, &line).second || outdated_;
  } catch (const Json::exception&) {
    throw_error(Cause::kBadData, "{} is not a line of a report", quote(text));
  }
}

Journal::Status Journal::get_status(const Outcome& file, const std::string& recipe) const {
  const auto found = latest_.find(file.output);
  if (found == latest_.end()) return Status::kOutdated;
  const Line& line = *found->second;
  // A side file may have been written again since, for another model.
  const auto is_intact = [&](const auto& written) {
    const Stamp now = formats::stamp_of(to_ / written.first);
    return now == written.second || (written.first != file.output && writers_.contains({written.first, now}));
  };
  const auto is_unchanged = [&](const auto& read) {
    return formats::stamp_of(from_ / read.first).strict() == read.second;
  };
  if (line.input != file.input || line.recipe != recipe || !is_from_this_source(line) ||
      !std::ranges::all_of(line.wrote, is_intact) || !std::ranges::all_of(line.read, is_unchanged))
    return Status::kOutdated;
  return line.source.relative_path.empty() ? Status::kUpToDateInVersion1 : Status::kUpToDate;
}

formats::FileUsage Journal::get_usage(const Path& path, const Outcome& file) const {
  using enum formats::FileUsage;
  formats::FileUsage usage = report_ ? report_->get_usage(path, file) : kUnknown;
  const Stamp stamp = formats::stamp_of(path);
  if (!stamp) return usage;
  const std::string name = path.lexically_relative(to_);
  const auto writers = writers_.find({name, stamp});
  if (writers == writers_.end()) return usage;
  for (const Line* line : writers->second) {
    if (line->output != file.output) {
      usage = std::max(usage, is_from_this_source(*line) && name != file.output ? kSameSource : kReserved);
    } else if (is_from_this_source(*line) && line->input == file.input) {
      usage = std::max(usage, kThisOutput);
    } else if (name == file.output) {
      usage = kReserved;
    }
  }
  return usage;
}

// Copying a directory gives every output a new time, and makes the report younger than the times that it
// records.
bool Journal::may_be_copy() const {
  const std::int64_t birth_time = formats::get_birth_time(to_ / kReportName);
  if (!may_be_copy_) {
    may_be_copy_ = std::ranges::all_of(versions_, [&](const auto& versions) {
      const Stamp& recorded = versions.second.back()->wrote.at(versions.first);
      return formats::stamp_of(to_ / versions.first) != recorded &&
             (birth_time == 0 || birth_time > recorded.nanoseconds);
    });
  }
  return *may_be_copy_;
}

std::optional<Json> Journal::find_line_that_wrote(const std::string& output) const {
  const std::vector<const Line*>& versions = versions_.at(output);
  const Stamp now = formats::stamp_of(to_ / output);
  for (const Line* line : versions | std::views::reverse) {
    if (line->wrote.at(output) == now) return std::optional<Json>(std::in_place, Json::parse(line->text));
  }
  for (const Line* line : versions | std::views::reverse) {
    if (line->wrote.at(output).size != now.size) continue;
    Json json = Json::parse(line->text);
    if (json.contains("digest") ? json.at("digest") == compute_file_digest(to_ / output)
                                : versions.size() == 1 && may_be_copy())
      return std::optional<Json>(std::in_place, std::move(json));
  }
  return std::nullopt;
}

void Journal::record_done(const Outcome& file, const std::string& recipe, const formats::Applied& applied,
                          const Json& extra_keys) {
  Json json = line_for(file, "done");
  // Assignment moves each value, where an initializer list would copy it twice.
  json.get_ref<Json::object_t&>().reserve(16);
  json["vertices"] = applied.input.vertices;
  json["faces"] = applied.input.faces;
  json["matrix"] = formats::json_of(applied.transform);
  json["bounds"] = formats::json_of(applied.report.tally.bounds);
  json["notes"] = applied.notes;
  for (const Path& library : applied.shared_libraries)
    json["libraries"].push_back(spell_name(library.lexically_relative(from_)));
  json.update(extra_keys);
  append_done(file.output, std::move(json), recipe, applied.read, applied.written);
}

void Journal::record_library(const std::string& name, const formats::SideFiles& files) {
  append_done(name, line_for({name, name}, "done"), kLibraryRecipe, files.read(), files.written());
}

void Journal::append_done(const std::string& output, Json json, const std::string& recipe,
                          const std::map<Path, Stamp>& read, const std::map<Path, Stamp>& written) {
  json["recipe"] = recipe;
  json["source"] = {spell_name(source_.relative_path), source_.inode, source_.birth_time};
  json["read"] = stamps_below(from_, read);
  json["wrote"] = stamps_below(to_, written);
  append(output, formats::line_of(json));
}

// An earlier output remains, so the line keeps what says who made it and how to undo it.
void Journal::record_failure(const Outcome& file) {
  const auto latest = latest_.find(file.output);
  const bool has_line = latest != latest_.end() && !latest->second->wrote.empty();
  if (has_line && (!is_from_this_source(*latest->second) || latest->second->input != file.input)) return;
  Json json = {{"wrote", Json::object()}};
  if (has_line) {
    const std::optional<Json> writer =
        has_written(file.output) ? find_line_that_wrote(file.output) : std::nullopt;
    json = writer ? *writer : Json::parse(latest->second->text);
  }
  Json line = line_for(file, "failed");
  line["error"] = file.error;
  for (const char* key : {"matrix", "recipe", "source", "digest", "undo", "notes", "read", "wrote"}) {
    if (json.contains(key)) line[key] = json.at(key);
  }
  append(file.output, formats::line_of(line));
}

void Journal::write_text(std::string_view text) {
  const std::string whole = fmt::format("{}{}", std::exchange(torn_, true) ? "\n" : "", text);
  errno = ENOSPC;
  if (write(file_.get(), whole.data(), whole.size()) != std::ssize(whole))
    throw_errno_error("write", to_ / kReportName);
  torn_ = false;
}

void Journal::append(const std::string& output, std::string text) {
  const std::scoped_lock lock(mutex_);
  write_text(text + '\n');
  outdated_ =
      !added_.insert_or_assign(output, std::move(text)).second || latest_.contains(output) || outdated_;
}

void Journal::compact() {
  if (!outdated_) return;
  for (const auto& [output, line] : latest_) added_.try_emplace(output, line->text);
  std::string text;
  for (const auto& [output, line] : added_) text.append(line).push_back('\n');
  formats::OutputFile file(to_ / kReportName, formats::Existing::kReplace);
  file.write(0, std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace vexform::batch
