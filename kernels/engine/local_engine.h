#pragma once

#include "vexform/core/engine.h"
#include "vexform/core/matrix_array.h"
#include "vexform/kernels/engine/store.h"

namespace vexform {

struct EnqueueOptions {
  bool divide = false;  ///< See Options::divide.
  Arithmetic arithmetic = Arithmetic::kFloat64;

  /// Receives the statistics of each matrix, in the memory space of the chunk. If null, they are not
  /// computed.
  TransformStats* stats = nullptr;
};

/// An engine that computes in this process, and keeps its resident buffers in a Store.
class LocalEngine : public Engine {
 public:
  // Stream-ordered calls. For a chunk in device memory, each enqueues its work on the stream of `context`, or
  // else of `chunk`, and returns without waiting or reading device memory, so a CUDA graph can capture it.
  // Every pointer must be to the memory space of `chunk`, and must stay valid until the work has run.
  // For a chunk in host memory the work is complete on return; the cuda engine rejects such a chunk.

  /// Transforms `chunk`, and allocates nothing. No result is checked: a value that overflows becomes infinity
  /// or the limit of its integer type, and lost precision is not an error. To check afterwards, pass
  /// `options.stats` to `check_results`.
  void enqueue_transform(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const EnqueueOptions& options = {}, const ExecutionContext& context = {});

  /// Transforms a batch in one launch, as the overload above does. `layout` needs an xyz or xyzw position.
  void enqueue_transform(const MatrixArray& matrices, const Layout& layout, const Chunk& chunk,
                         const EnqueueOptions& options = {}, const ExecutionContext& context = {});

  /// Writes the bounds, radius and counts of the positions under `transform` to `totals`, and their exact
  /// sums to `sums` unless that is null. Allocates nothing.
  void enqueue_measure(const Transform& transform, const Layout& layout, const Chunk& chunk,
                       BoundsAndCounts* totals, CoordinateSums* sums = nullptr,
                       const ExecutionContext& context = {});

  /// Selects the points that `transform` maps into `region`. Writes their indices or records to `output`,
  /// which needs capacity for `chunk.count` of them, and their number to `selected_count`. `layout` must be
  /// one array with one position. Temporary memory comes from the allocator of `context`.
  void enqueue_cull(const Transform& transform, const Region& region, const Layout& layout,
                    const Chunk& chunk, CullOutput output_kind, void* output, std::uint64_t* selected_count,
                    const ExecutionContext& context = {});

  /// Draws `triangles`, or the points if there are none, on `canvas`. A triangle with a vertex index outside
  /// `chunk` is skipped. `layout` must be one array with one position. The z-buffer, of 8 bytes per pixel,
  /// comes from the allocator of `context`.
  void enqueue_draw(const Transform& camera, const Layout& layout, const Chunk& chunk,
                    std::span<const Triangle> triangles, const Canvas& canvas,
                    const ExecutionContext& context = {});

  /// Replaces the buffer store, to set a quota and an expiry. Call this before the engine is used.
  void keep_in(std::shared_ptr<Store> store) { store_ = std::move(store); }

  /// Returns the backend for a resident buffer of `size` bytes whose source is in `memory`.
  virtual std::shared_ptr<ComputeBackend> select_backend(std::uint64_t size, Memory memory) = 0;

  /// Makes entire host pages Memory::kPinned while the result lives. Returns null, and pins nothing, if this
  /// engine would not transfer them faster.
  virtual std::shared_ptr<void> pin(std::span<std::byte> /*pages*/) { return nullptr; }

  std::unique_ptr<Resident> adopt(const std::string& handle, const ExecutionContext& context = {}) final;
  std::vector<BufferInfo> residents(const ExecutionContext& context = {}) final;

 protected:
  /// Returns the backend for a buffer that is borrowed for a few calls.
  virtual std::shared_ptr<ComputeBackend> select_backend_to_borrow(std::uint64_t size, Memory memory) {
    return select_backend(size, memory);
  }

 private:
  std::unique_ptr<Resident> create_resident_buffer(const RecordPacker& packer, const Chunk& chunk,
                                                   std::span<const Triangle> triangles, Ownership ownership,
                                                   const ExecutionContext& context) final;

  /// Returns the backend that computes directly on the memory of `chunk`, after validating its addresses.
  std::shared_ptr<ComputeBackend> select_backend_to_enqueue(const Layout& layout, const Chunk& chunk,
                                                            const ExecutionContext& context);

  std::shared_ptr<Store> store_ = std::make_shared<Store>();
};

}  // namespace vexform
