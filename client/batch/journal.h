#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "vexform/client/batch/batch.h"
#include "vexform/client/formats/json.h"

namespace vexform::batch {

/// The report in an output folder: a line of JSON for each file, of which the last for an output counts.
///
/// A line is written before its output appears, and holds that file's stamp. So after a crash at any moment,
/// every output has its line, and a line whose output never appeared can be told. Any threads may call it at
/// once.
class Journal {
 public:
  using Path = std::filesystem::path;

  /// Both folders are canonical. Unless it is only read, it is locked against other runs.
  Journal(Path from, Path to, bool read_only);

  struct Shard {
    std::string name;
  };

  /// For one share of a batch that another process leads: a file of its own beside the report, since appends
  /// from several machines are not safe. It waits for any other process that has the same.
  Journal(Path from, Path to, const Shard& shard);

  /// Moves the lines of all shards into the report, once their writers have ended.
  void absorb_shards();

  /// Fills in what was recorded of a file that is up to date, as if it had just been done.
  void recall(Outcome& file) const;

  enum class Status : std::uint8_t {
    kOutdated,
    kUpToDate,            ///< The output is as this recipe left it, from inputs that have not changed since.
    kUpToDateInVersion1,  ///< The same, but today's defaults may give another result.
  };

  [[nodiscard]] Status get_status(const Outcome& file, const std::string& recipe) const;

  /// Returns who uses the file at `path`, as it is now, from the viewpoint of the one that writes `file`.
  [[nodiscard]] formats::FileUsage get_usage(const Path& path, const Outcome& file) const;

  /// Whether any line records a matrix for that output.
  [[nodiscard]] bool has_written(const std::string& output) const { return versions_.contains(output); }

  /// Returns the line that made an output as it is now, or nothing if it has been modified since.
  [[nodiscard]] std::optional<formats::Json> find_line_that_wrote(const std::string& output) const;

  /// `extra_keys` are added to the line.
  void record_done(const Outcome& file, const std::string& recipe, const formats::Applied& applied,
                   const formats::Json& extra_keys);
  void record_failure(const Outcome& file);

  static constexpr const char* kLibraryRecipe = "library";

  /// Records a material library that several models share, with its textures.
  void record_library(const std::string& name, const formats::SideFiles& files);

  /// Returns the shared libraries of an output that has a line.
  [[nodiscard]] const std::vector<std::string>& get_libraries(const std::string& output) const {
    return latest_.at(output)->libraries;
  }

  /// Drops the lines that later ones have outdated. Call it last.
  void compact();

 private:
  using Stamps = std::map<std::string, formats::Stamp>;

  /// Identifies an input directory, even after it and the output directory have been moved.
  struct SourceId {
    std::string relative_path;  // From the output directory. Empty in a line of version 1.
    std::uint64_t inode = 0;
    std::int64_t birth_time = 0;

    auto operator<=>(const SourceId&) const = default;
  };

  struct Line {
    std::string text;
    std::string input;
    std::string output;
    std::string recipe;  // Empty for a failure.
    SourceId source;
    Stamps read;
    Stamps wrote;
    std::vector<std::string> libraries;
  };

  static SourceId identify_source(const Path& from, const Path& to);
  void find_own_sources();
  [[nodiscard]] bool is_from_this_source(const Line& line) const {
    return own_sources_.contains(line.source);
  }
  [[nodiscard]] bool may_be_copy() const;
  void open_locked(const Path& path, bool waits);
  std::string read_lines(const Path& path);
  void read_line(std::string_view text);
  void write_text(std::string_view text);
  void append_done(const std::string& output, formats::Json json, const std::string& recipe,
                   const std::map<Path, formats::Stamp>& read, const std::map<Path, formats::Stamp>& written);
  void append(const std::string& output, std::string text);

  Path from_;
  Path to_;
  FileDescriptor file_;
  std::shared_ptr<const Journal> report_;  // For a shard.
  SourceId source_ = identify_source(from_, to_);
  std::set<SourceId> own_sources_;  // Those in the report that are `from_`.

  // The lines of earlier runs, and three indexes of them.
  std::deque<Line> lines_;
  std::map<std::string, const Line*> latest_;                 // By output.
  std::map<std::string, std::vector<const Line*>> versions_;  // By output: those with a matrix.
  std::map<std::pair<std::string, formats::Stamp>, std::vector<const Line*>>
      writers_;  // By each file that they wrote.

  mutable std::optional<bool> may_be_copy_;
  std::mutex mutex_;
  std::map<std::string, std::string> added_;
  bool outdated_ = false;
  bool torn_ = false;
};

}  // namespace vexform::batch
