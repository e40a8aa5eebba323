#pragma once

#include <mutex>
#include <stop_token>

#include "vexform/client/formats/document.h"
#include "vexform/client/formats/no_returns.h"
#include "vexform/client/formats/output_file.h"
#include "vexform/client/formats/records.h"
#include "vexform/client/formats/selection.h"
#include "vexform/client/formats/side_files.h"
#include "vexform/core/engine.h"

namespace vexform::formats {

class Crew;

/// Whether positions are written as float64, and why.
enum class Widening : std::uint8_t {
  kNone,
  kNeeded,     ///< To keep the input's accuracy.
  kRequested,  ///< To get float64's.
};

/// Throws Cause::kPrecisionLost, with what the user can do about it.
[[noreturn]] void refuse_loss(std::string_view loss, Doubles doubles);

/// Some vertices of a file that is being read.
struct Vertices {
  const Layout& layout;
  std::span<const Column> columns;
  Chunk chunk;
  std::uint64_t first = 0;
};

/// What is left to do about a block, in the order of the file. It may be empty.
using InOrder = std::function<void()>;

/// A Pass::Setup::on_vertices that adds the vertices' measurements to `total`.
std::function<InOrder(const Vertices&)> measuring(Engine& engine, const Transform& transform,
                                                  Centroid centroid, Measurement& total,
                                                  const std::stop_token& stop);

/// One trip through a file, which either reads its geometry or writes it out transformed.
/// A Document calls its members in the order of the file; each streams in bounded memory.
class Pass {
 public:
  struct Setup {
    Engine& engine;
    const InputFile& input;
    Transform transform;
    const OutputFile* output = nullptr;  ///< Null to read.
    SideFiles* side_files = nullptr;     ///< Not null when writing or converting.
    Widening widening = Widening::kNone;
    bool keeps_precision = false;  ///< The user allows a loss of it.
    bool divide = false;
    Arithmetic arithmetic = Arithmetic::kFloat64;
    const Selection* kept = nullptr;    ///< The vertices to take, if not all.
    bool positions_only = false;        ///< When reading, faces and the like need not be checked.
    bool all_properties = false;        ///< When reading, vertices come with their normals and columns.
    bool version1_fields_only = false;  ///< As in ReadOptions.
    ZeroPolicy zero_policy = ZeroPolicy::kTransform;
    std::shared_ptr<ZeroCounter> zero_counter;  ///< Null only for kTransform.
    std::size_t most_threads = 0;               ///< 0 for as many as the engine can use.
    std::stop_token stop;

    /// When reading: sees each chunk of vertices, on any threads at once.
    std::function<InOrder(const Vertices&)> on_vertices;

    /// When reading: sees each block of faces, on any threads at once. They last until the result has been
    /// called. In OBJ, their indices are checked only at the end.
    std::function<InOrder(Faces&)> on_faces;

    /// These two are called after each block, one call at a time, and may throw to end the pass.
    std::function<void(const TransformStats& so_far)> on_tally;
    std::function<void(std::uint64_t bytes_read)> on_progress;

    [[nodiscard]] ExecutionContext make_context() const { return {.stop_token = stop}; }
  };

  explicit Pass(Setup setup) : setup_(std::move(setup)) {}

  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] const Transform& transform() const { return setup_.transform; }
  [[nodiscard]] bool writes() const { return setup_.output != nullptr; }
  [[nodiscard]] bool rewinds() const { return writes() && transform().mirrors(); }
  [[nodiscard]] Widening widening() const { return setup_.widening; }
  [[nodiscard]] bool positions_only() const { return setup_.positions_only; }
  [[nodiscard]] bool wants_vertices() const { return setup_.on_vertices != nullptr; }
  [[nodiscard]] bool wants_columns() const { return setup_.all_properties; }
  [[nodiscard]] bool wants_normals() const { return writes() || wants_columns(); }
  [[nodiscard]] bool wants_faces() const { return setup_.on_faces != nullptr; }

  /// How many vertices are written, if they are culled. The header must say so.
  [[nodiscard]] std::optional<std::uint64_t> kept() const {
    return setup_.kept != nullptr ? std::optional(setup_.kept->count()) : std::nullopt;
  }

  /// Writes new bytes, such as a header.
  void write(std::string_view bytes);

  /// Where the next bytes go in the output.
  [[nodiscard]] std::uint64_t position() const { return written_; }

  /// Leaves room for bytes that the document writes by itself, and returns where it starts.
  std::uint64_t reserve(std::uint64_t size) { return std::exchange(written_, written_ + size); }

  /// Forgets all that was written, counted and noted, for a document that now knows better.
  void restart();

  /// A setup that measures the vertices that this pass takes, before and after its transform.
  [[nodiscard]] Setup to_measure(Measurement& before, Measurement& after) const;

  /// Copies `count` records of `size` bytes. Like the next two, it returns the offset after them.
  std::uint64_t copy(std::string_view name, std::uint64_t offset, std::uint64_t count,
                     std::uint64_t size = 1);
  std::uint64_t run(const FixedRecords& records);
  std::uint64_t run(const VariableRecords& records);

  /// Copies all from `offset` on, and tells the user unless that is blank. It comes `after` something.
  void copy_rest(std::uint64_t offset, std::string_view after);

  /// Throws unless the file has that many records.
  void check_present(std::string_view name, std::uint64_t offset, std::uint64_t count,
                     std::uint64_t size) const;

  /// When reading: hands over the next vertices, which the document holds in memory.
  void offer(const Layout& layout, const Chunk& chunk, std::span<const Column> columns = {});
  void offer(Faces faces) const;

  /// When writing: counts work that the document had the engine do by itself.
  void account(const Report& report) { report_.merge(report); }

  /// Tells the user of something that they may not expect.
  void note(std::string text);

  /// How many have been read, or written.
  [[nodiscard]] std::uint64_t vertices() const { return writes() ? report_.tally.records : shown_; }

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  class Section;

  bool write_block(Crew& crew, std::uint64_t number, std::span<const std::byte> bytes, const InOrder& settle);
  bool write_records(Crew& crew, std::uint64_t number, const FixedRecords& records, const Range& some,
                     const std::byte* bytes);
  bool read_block(Crew& crew, std::uint64_t number, Codec& codec, const VariableRecords& records,
                  const Chunk& chunk);
  bool show(Crew& crew, std::uint64_t number, const Vertices& vertices) const;
  [[nodiscard]] std::size_t most_workers(std::uint64_t bytes) const;
  [[nodiscard]] std::function<std::size_t()> paced(std::size_t most) const;
  [[nodiscard]] const Selection* selection_for(const Layout* layout) const;
  void advance(std::uint64_t bytes_read);

  Setup setup_;
  std::uint64_t written_ = 0;
  std::uint64_t shown_ = 0;  // Vertices.
  std::mutex mutex_;
  std::uint64_t read_ = 0;
  Report report_;
  std::vector<std::string> notes_;
};

}  // namespace vexform::formats
