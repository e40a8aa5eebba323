#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "vexform/client/formats/input_file.h"
#include "vexform/core/encoding.h"

namespace vexform::formats {

class Pass;
class Target;

/// What becomes of a LAS file's coordinate system.
struct Crs {
  enum Choice : std::uint8_t {
    kAuto,  ///< It stays under a small correction, and is dropped otherwise.
    kKeep,
    kDrop,
    kReplace,
    kRestore,  ///< Write `records` in place of the file's own.
  };

  Choice choice = kAuto;
  std::string wkt;  ///< For kReplace.

  // For kRestore.
  std::vector<std::string> records;  ///< Whole VLRs.
  bool has_wkt_flag = false;         ///< In the header's global encoding.

  /// From "auto", "keep", "drop", or the name of a file of WKT.
  static Crs named(const std::string& word);
};

/// What a user can say about a file that the file does not.
struct ReadOptions {
  /// Names for the columns of an array, a raw scan or a text table, in lower case: x, y, z, w, nx, ny, nz, or
  /// anything else for one that passes through.
  std::vector<std::string> columns;

  /// Write glTF's vertices in world space, and not the chain into its nodes.
  bool bake = false;

  /// The points of a cloud that are at 0, 0, 0 stay there, and are not measured, however few they are.
  bool keep_zeros = false;

  /// Move a PCD file's VIEWPOINT with its points.
  bool move_viewpoint = false;

  Crs crs;

  /// The points at 0, 0, 0 are transformed and measured, even in a scan that has enough to be no-returns.
  bool move_zeros = false;

  /// Transform only the fields that were transformed when version 1 of the batch report was written, to undo
  /// one.
  bool version1_fields_only = false;
};

/// Whether a format's positions can become float64.
enum class Doubles : std::uint8_t {
  kAllowed,
  kOnRequest,  ///< Its usual readers take only float32.
  kNever,
};

/// What a file holds. Where its header does not say, this is whole only once a pass has been through it.
struct Description {
  std::string format;
  std::uint64_t vertices = 0;
  std::uint64_t faces = 0;
  Encoding positions;
  bool normals = false;
  std::vector<std::string> properties;  ///< Of a vertex.

  /// The name of its coordinate system, or "none". Absent if the format cannot hold one.
  std::optional<std::string> crs;

  /// Whatever refers to vertices by their numbers, such as "12 faces". Empty for a point cloud.
  std::string references;

  /// The coordinate system that writing the output dropped or replaced.
  std::optional<Crs> removed_crs;

  /// The value of ReadOptions::columns that was inferred from the file's values, if any.
  std::vector<std::string> inferred_columns;

  bool is_scan_format = false;    ///< Points at 0, 0, 0 may be no-returns, unless there are `references`.
  bool read_as_doubles = false;   ///< Whatever type it declares: it is text, or a scene.
  bool judges_precision = false;  ///< It chooses how finely its results are stored.
  Doubles doubles = Doubles::kAllowed;

  /// What else it holds that no conversion carries over, such as "materials".
  std::vector<std::string> extras;
};

/// A file of some format, with its header read. A format only says where the geometry is:
/// chunking, threads, precision and safe output belong to Pass and apply_file.
class Document {
 public:
  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  virtual ~Document() = default;

  [[nodiscard]] virtual Description describe() const = 0;

  /// Takes `pass` through the whole file, in order. A malformed file throws Cause::kBadData.
  virtual void walk(Pass& pass) const = 0;
};

/// Picks the format by the extension, in any case. `file` must outlive the document.
std::unique_ptr<Document> open_document(const InputFile& file, const ReadOptions& options);

/// Throws Cause::kBadArgument unless files can be converted to the format of `path`.
std::unique_ptr<Target> make_target(const std::filesystem::path& path);

/// Whether ReadOptions::columns means anything to its format.
bool takes_columns(const std::filesystem::path& path);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Whether the extension is of a format that can be read.
bool can_open(const std::filesystem::path& path);

/// Whether the two are of different formats. LAS and LAZ are one.
bool needs_conversion(const std::filesystem::path& input, const std::filesystem::path& output);

/// Throws Cause::kBadArgument unless some other format can be written as that of `path`.
void check_writable(const std::filesystem::path& path);

/// Those of the formats that any file can be converted to, as a list for a message.
std::string target_extensions();

/// False for a file that has a format's extension and is plainly something else, such as a README.txt.
bool looks_like_geometry(const std::filesystem::path& path);

/// Whether it has the extension of a format, and also of the files that `files_named_in` finds.
bool may_be_side_file(const std::filesystem::path& path);
std::set<std::filesystem::path> files_named_in(const std::filesystem::path& path);

/// Its extension. Throws Cause::kBadArgument if no format has it.
std::string format_extension(const std::filesystem::path& path);

}  // namespace vexform::formats
