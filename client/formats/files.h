#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "vexform/client/formats/document.h"
#include "vexform/client/formats/side_files.h"
#include "vexform/core/engine.h"

// Whole files through an engine, streamed. Errors name the file, the place and the cause.

namespace vexform::formats {

struct FileOptions {
  ReadOptions read;

  /// The most threads for one file, or 0 for as many as help.
  std::size_t threads = 0;

  /// Ends the work with Cause::kCancelled, and leaves no output.
  std::stop_token stop;

  /// Called from any thread, one call at a time, with "measuring" or "transforming" and the share done.
  std::function<void(std::string_view stage, double share)> on_progress;
};

enum class Precision : std::uint8_t {
  kAuto,    ///< Widen positions to float64 if their type would lose precision.
  kKeep,    ///< Round to the input's type regardless.
  kDouble,  ///< Always widen.
};

inline constexpr auto kPrecisionNames = std::to_array<std::string_view>({"auto", "keep", "double"});

/// For ReadOptions::move_viewpoint.
inline constexpr auto kViewpointNames = std::to_array<std::string_view>({"keep", "move"});

struct Applied;

struct ApplyOptions : FileOptions {
  Precision precision = Precision::kAuto;
  Existing existing = Existing::kRefuse;
  bool divide = false;                           ///< As in Options.
  Arithmetic arithmetic = Arithmetic::kFloat64;  ///< As in Options.

  /// Drop the points that the chain does not take into this region. For point clouds only.
  /// Measuring steps see every point.
  std::optional<Region> cull;

  /// Side files, such as textures, may come from so many folders above the input's, and go as far above the
  /// output's.
  std::size_t reach = 0;

  /// The directories of the input and the output are canonical paths, which saves resolving them for each
  /// file.
  bool has_canonical_directories = false;

  /// If set, says which existing side files may be replaced although `existing` refuses, and which may not be
  /// although it allows. The same goes for the output, which is replaced if it is FileUsage::kThisOutput.
  FileUsageCallback get_file_usage;

  SharedLibraries* shared_libraries = nullptr;  ///< For a batch.

  /// If set, is called when all is written and nothing is yet to be seen, with the path of the temporary
  /// output. It may throw, or return false to keep the existing output.
  std::function<bool(const Applied&, const std::filesystem::path&)> before_commit;
};

struct Applied {
  Description input;
  Transform transform;
  Report report;
  bool widened = false;
  std::vector<std::string> notes;  ///< What the user may not expect.
  std::uint64_t culled = 0;
  std::uint64_t no_return_count = 0;  ///< The points that stayed at 0, 0, 0.

  /// The input and the output, and their side files, by absolute paths.
  std::map<std::filesystem::path, Stamp> read;
  std::map<std::filesystem::path, Stamp> written;
  std::set<std::filesystem::path> shared_libraries;  ///< The inputs that SharedLibraries copied for it.
};

/// Writes `input` to `output` with its geometry transformed and all else as it was.
/// If their extensions differ, it is converted. The output is whole or absent.
Applied apply_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                   const std::filesystem::path& output, const ApplyOptions& options = {});

/// The same, with a transform that is already composed.
Applied apply_file(Engine& engine, const Transform& transform, const std::filesystem::path& input,
                   const std::filesystem::path& output, const ApplyOptions& options = {});

struct Surveyed {
  Description description;
  Transform transform;
  Measurement measurement;
  std::uint64_t no_return_count = 0;  ///< The points at 0, 0, 0 that were not measured.
};

/// Returns the note that tells the user of `count` no-return points.
std::string describe_no_returns(std::uint64_t count);

/// Checks the whole file, and measures its vertices under `chain`.
Surveyed survey_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                     const FileOptions& options = {});

/// Measures the file's vertices under `chain`, and checks no more of it than that takes.
Measurement measure_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                         Centroid centroid, const FileOptions& options = {});

/// Composes `chain`, with its measuring steps resolved on the file's vertices.
Transform resolve_on_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                          const FileOptions& options = {});

}  // namespace vexform::formats
