#pragma once

#include "vexform/client/formats/files.h"

// A folder of files through an engine, with a report by which it can be resumed and undone.

namespace vexform::batch {

inline constexpr std::string_view kReportName = "vexform-report.jsonl";

struct Globs {
  /// A pattern with no slash is matched against a name, and one with a slash against the path below the
  /// folder.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
};

/// Where each input gets a chain of its own, which comes before the common one. At most one may be given.
struct OwnChains {
  std::filesystem::path manifest;
  std::filesystem::path poses;

  /// For KITTI's poses: the file that relates the scanner to the camera, or word that they are the scanner's.
  std::filesystem::path calibration;
  bool scanner_poses = false;

  /// The inverse of what the report in the input folder records.
  bool undo = false;

  /// Names for the columns of `poses`, in place of its header: time, x, y, z, qw, qx, qy, qz, or anything
  /// else.
  std::vector<std::string> pose_columns;
};

struct Cluster;

struct Options : formats::ApplyOptions {
  Globs globs;
  OwnChains own;
  std::string extension;  ///< To convert to.
  bool together = false;  ///< Measuring steps see the whole set.
  bool dry_run = false;

  std::size_t files_at_once = 0;  ///< 0 for one on each core.

  /// If set, it does the files, and the engine is not used.
  const Cluster* cluster = nullptr;
};

/// How many files at once hide a server's round trips.
std::size_t files_for_a_server();

struct Outcome {
  enum State : std::uint8_t { kDone, kUpToDate, kFailed, kPlanned };

  std::string input;  ///< Below its folder, as is the next.
  std::string output;
  State state = kPlanned;
  std::string error;
  std::uint64_t vertices = 0;
  std::vector<std::string> notes;
};

struct Summary {
  std::vector<Outcome> outcomes;  ///< In the order of their names.
  std::vector<std::string> notes;
  Backend backend = Backend::kAuto;
};

/// A file that fails does not stop the rest. It throws only for what would fail them all.
Summary run_batch(Engine& engine, const Chain& chain, const std::filesystem::path& from,
                  const std::filesystem::path& to, const Options& options = {});

}  // namespace vexform::batch
