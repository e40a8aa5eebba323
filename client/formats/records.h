#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vexform/client/formats/polygons.h"
#include "vexform/core/chunk.h"

// The forms in which a Document describes the parts of its file to a Pass.

namespace vexform::formats {

/// No record may be longer than this. The triangle strips of a whole mesh can be one record.
inline constexpr std::size_t kMaxVariableRecordBytes = 1 << 30;

/// A property of a vertex that is no geometry, for conversion.
struct Column {
  std::string name;
  Scalar type = Scalar::kFloat32;  ///< That holds its values.
  Encoding encoding;               ///< As a chunk has it.
  FieldLocation place;
  std::uint8_t mask = 0;          ///< If not 0, it is only these bits of a byte.
  std::optional<double> no_data;  ///< A decoded value that stands for NaN.
  std::string part_of;            ///< The property that it is a part of, if it is not one itself.
};

/// Puts some records into memory, end to end.
using Unpack = std::function<void(const Range& records, std::byte* to)>;

/// Records of one size.
struct FixedRecords {
  std::string name;  ///< Of one record, for errors.
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  Layout layout;  ///< Of one array.
  std::vector<Column> columns;

  /// If set, sees some records before they are culled and transformed, and may change them.
  std::function<void(const Range&, std::byte*)> prepare;

  /// Those that are culled keep their places, and `prepare` marks them.
  bool keeps_places = false;

  /// For an input that does not hold them end to end, in `packed_bytes`. Each thread has its own.
  std::function<Unpack()> make_unpack;
  std::uint64_t packed_bytes = 0;

  /// The same for an output. It gets a block's results, on any threads at once.
  std::function<std::string(const Range&, std::span<const std::byte>)> pack;

  /// If set, what that returns is appended, and this gets the sizes in order. If not, `pack` stores the
  /// results.
  std::function<void(std::size_t)> on_packed;

  /// If not 0, how many records every block but the last must have in the output.
  std::uint64_t block = 0;

  /// The layout's last attribute is transformed as a position, whatever its role, and counts in no bounds.
  bool has_viewpoint = false;

  /// If set, sees each block's results, on any threads at once.
  std::function<void(std::span<const std::byte>)> on_output;
};

/// Whole records of a file, in memory. kPadding bytes that can be read follow; at the file's end, line feeds.
struct Block {
  static constexpr std::size_t kPadding = 16;

  std::span<std::byte> bytes;
  std::uint64_t offset = 0;
  std::uint64_t first_record = 0;
  std::uint64_t records = 0;

  [[nodiscard]] std::span<char> text() const { return {reinterpret_cast<char*>(bytes.data()), bytes.size()}; }
};

/// Takes the geometry out of blocks and puts it back. Each thread has its own, and calls its members in this
/// order for each block.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Checks the block, which it may change, and returns its geometry, if there is a layout.
  virtual Chunk decode(const Block& block) = 0;

  /// The same for the loose layout.
  virtual Chunk loose() { return {}; }

  /// What to write, now that the chunks' outputs are ready.
  virtual std::span<const std::byte> encode(const Block& block) = 0;

  /// For what depends on the blocks before. All codecs together get these calls in the order of the file.
  virtual void settle() {}

  /// The block's faces, if the pass wants them.
  Faces faces;
};

/// Records whose sizes show only when they are read: lines of text, or records with lists.
struct VariableRecords {
  /// As a count: all up to the end of the file.
  static constexpr std::uint64_t kRest = ~std::uint64_t{0};

  struct Cut {
    std::size_t bytes = 0;
    std::uint64_t records = 0;     ///< Needed unless the count is kRest and nothing is culled.
    std::uint64_t next_needs = 0;  ///< If none is whole: the least bytes that the first takes, if known.
  };

  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  std::optional<Layout> layout;

  /// How many whole records, up to `most`, lie at the start of `bytes`. It runs on one thread at a time.
  std::function<Cut(std::span<const std::byte> bytes, std::uint64_t most, bool at_end_of_file)> cut;
  std::function<std::unique_ptr<Codec>()> make_codec;

  std::vector<Column> columns;

  /// Of normals that are numbered apart from the positions.
  std::optional<Layout> loose_layout;

  /// Those that are culled keep their places, and the codec marks them.
  bool keeps_places = false;

  bool has_viewpoint = false;  ///< As in FixedRecords.
};

}  // namespace vexform::formats
