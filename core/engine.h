#pragma once

#include <memory>

#include "vexform/core/chain/chain.h"
#include "vexform/core/execution_context.h"
#include "vexform/core/job.h"
#include "vexform/core/measurement.h"
#include "vexform/core/resident/resident_buffer.h"

namespace vexform {

class RecordPacker;

/// Throws Cause::kBadArgument if `transform` is not defined for the attributes of `layout`.
void check_job(const Transform& transform, const Layout& layout);

/// Throws Cause::kBadArgument if `layout` has no position attribute.
void check_has_position(const Layout& layout);

/// The chunk size and the number of chunks in flight that saturate an engine's jobs. A remote engine updates
/// the number as it measures its connection.
struct ChunkingHint {
  std::size_t chunk_bytes;
  std::size_t chunks;
};

/// Transforms and measures vertices, and stores resident buffers. Every engine gives the same bits (except
/// NaN payloads) for any chunking and any thread count. Any number of threads may share one.
///
/// Failures are thrown as Error. An engine must outlive its jobs and buffers.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Transforms one chunk of any size, and returns when the output is ready.
  /// In place, a call that would lose precision fails before it writes anything.
  Report transform(const Transform& transform, const Layout& layout, const Chunk& chunk,
                   const Options& options = {}, const ExecutionContext& context = {});

  /// Starts a transform whose input arrives in chunks. `context` applies to every chunk.
  std::unique_ptr<Job> open(const Transform& transform, const Layout& layout, const Options& options = {},
                            const ExecutionContext& context = {});

  /// Returns the bounds, radius and centroid of the positions under `transform`. Writes nothing.
  Measurement measure(const Transform& transform, const Layout& layout, const Chunk& chunk,
                      Centroid centroid = Centroid::kCompute, const ExecutionContext& context = {});

  /// Composes `chain`, with its measuring steps resolved on the positions in `chunk`.
  Transform resolve(const Chain& chain, const Layout& layout, const Chunk& chunk,
                    const ExecutionContext& context = {});

  /// Copies vertices, and any triangles, to the memory in which this engine computes. One array of records is
  /// copied unchanged; attributes in any other arrangement are interleaved. Throws Cause::kExhausted if the
  /// memory or the quota is insufficient.
  std::unique_ptr<Resident> upload(const Layout& layout, const Chunk& chunk,
                                   std::span<const Triangle> triangles = {},
                                   const ExecutionContext& context = {});

  /// Like `upload`, but makes a non-owning view if this engine can access the caller's memory. The records
  /// and the triangles must outlive the result, and must not change.
  std::unique_ptr<Resident> borrow(const Layout& layout, const Chunk& chunk,
                                   std::span<const Triangle> triangles = {},
                                   const ExecutionContext& context = {});

  /// Attaches to a buffer that was detached, or was created by another client of the same server.
  virtual std::unique_ptr<Resident> adopt(const std::string& handle,
                                          const ExecutionContext& context = {}) = 0;

  /// Lists the buffers that were created through this engine and still exist.
  virtual std::vector<BufferInfo> residents(const ExecutionContext& context = {}) = 0;

  [[nodiscard]] virtual ChunkingHint pace() const = 0;

  /// Allocates the kind of host memory that this engine transfers fastest.
  virtual Buffer allocate(std::size_t size, const ExecutionContext& /*context*/ = {}) {
    return Buffer::on_host(size);
  }

 protected:
  enum class Ownership : std::uint8_t { kOwn, kBorrow };

  // The public functions validate their arguments before they call these.

  virtual std::unique_ptr<Resident> create_resident_buffer(const RecordPacker& packer, const Chunk& chunk,
                                                           std::span<const Triangle> triangles,
                                                           Ownership ownership,
                                                           const ExecutionContext& context) = 0;

  virtual std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout,
                                        const Options& options, const ExecutionContext& context) = 0;

  virtual Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                    Centroid centroid, const ExecutionContext& context) = 0;

  /// Runs a job of one chunk. An engine overrides this if a job's overhead would exceed a small chunk's work.
  virtual Report transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                 const Options& options, const ExecutionContext& context);

  /// Forwards a validated call to `other`, without validating it again.
  static Report delegate_transform(Engine& other, const Transform& transform, const Layout& layout,
                                   const Chunk& chunk, const Options& options,
                                   const ExecutionContext& context) {
    return other.transform_chunk(transform, layout, chunk, options, context);
  }
};

}  // namespace vexform
