#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "vexform/core/execution_context.h"
#include "vexform/core/resident/batch.h"
#include "vexform/core/resident/region.h"

namespace vexform {

/// Vertex numbers, counter-clockwise seen from the front.
using Triangle = std::array<std::uint32_t, 3>;

struct BufferInfo {
  /// 128 random bits. Whoever has it can use the buffer.
  std::string handle;

  /// Starts at 1, and grows with each change in place.
  std::uint64_t version = 0;

  /// One array of records. Its input side is how they are stored.
  Layout layout;

  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  Backend backend = Backend::kAuto;  ///< What holds it, and computes on it.

  [[nodiscard]] std::uint64_t bytes() const {
    return (vertices * layout.input_bytes()) + (triangles * sizeof(Triangle));
  }
};

/// Host memory for results.
struct HostOutput {
  std::span<std::byte> records;
  std::span<Triangle> triangles;

  HostOutput(std::span<std::byte> records, std::span<Triangle> triangles = {})
      : records(records), triangles(triangles) {}

  template <class T>
  HostOutput(std::vector<T>& records, std::span<Triangle> triangles = {})
      : HostOutput(std::as_writable_bytes(std::span(records)), triangles) {}

  /// Throws Cause::kBadArgument unless it has the size of this result, or has no room for triangles.
  void check_fits(std::uint64_t record_bytes, std::uint64_t triangle_count) const;
};

struct PartMeasurement : Measurement {
  Transform transform;  ///< The part's, with its measuring steps resolved.
};

/// Vertices, and perhaps triangles, that an engine keeps where it computes: in host memory, on the GPU
/// or on a server. Destroying this object releases them; calls in progress on them end as usual.
///
/// Any number of threads may share one. A call on a buffer that has expired, or that someone else has
/// released, throws Cause::kNotFound. A change is whole or absent.
class Resident {
 public:
  struct TransformResult {
    std::unique_ptr<Resident> buffer;
    Report report;
  };

  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  virtual ~Resident() = default;

  /// Returns the state that this object last observed.
  [[nodiscard]] BufferInfo info() const;

  /// Fetches the current state, including changes by other objects. Like every use, it renews the expiry.
  BufferInfo refresh(const ExecutionContext& context = {});

  /// Keeps the buffer alive after this object is destroyed, for Engine::adopt. Returns its handle.
  std::string detach();

  /// Fills `output` with the records from `first_vertex` and the triangles from `first_triangle`.
  void download(const HostOutput& output, std::uint64_t first_vertex = 0, std::uint64_t first_triangle = 0,
                const ExecutionContext& context = {});

  /// Transforms into a new buffer.
  virtual TransformResult transform(const Batch& batch, const BatchOptions& options = {},
                                    const ExecutionContext& context = {}) = 0;

  /// Transforms into the caller's host memory.
  virtual Report transform_to(const Batch& batch, const HostOutput& output, const BatchOptions& options = {},
                              const ExecutionContext& context = {}) = 0;

  /// Replaces the contents atomically. Throws Cause::kConflict if the version is no longer that of `info()`,
  /// so repeating a call whose outcome is unknown cannot apply it twice.
  Report transform_in_place(const Batch& batch, const BatchOptions& options = {},
                            const ExecutionContext& context = {});

  /// Returns one measurement for each part. Ranges may overlap.
  virtual std::vector<PartMeasurement> measure(const Batch& batch, Centroid centroid = Centroid::kCompute,
                                               const ExecutionContext& context = {}) = 0;

  /// Returns a new buffer of the records whose positions `transform` maps into `region`, in order and
  /// untransformed. Throws Cause::kBadArgument if the buffer has triangles.
  virtual std::unique_ptr<Resident> cull(const TransformOrChain& transform, const Region& region,
                                         const ExecutionContext& context = {}) = 0;

  /// Returns the indices of the records whose positions `transform` maps into `region`, in ascending order.
  virtual std::vector<std::uint64_t> indices_in(const TransformOrChain& transform, const Region& region,
                                                const ExecutionContext& context = {}) = 0;

  /// Draws an image for each camera, and returns the backend that ran. Each chain must have a camera step;
  /// one that ends in clip space fills the image.
  Backend draw(const std::vector<TransformOrChain>& cameras, const Canvas& canvas,
               const ExecutionContext& context = {});

 protected:
  explicit Resident(BufferInfo info) : handle_(info.handle), info_(std::move(info)) {}

  [[nodiscard]] const std::string& handle() const { return handle_; }

  /// Whether the destructor must release the buffer.
  [[nodiscard]] bool owns_buffer() const { return !detached_; }

  // The public functions validate their arguments, as far as the client can, before they call these.

  virtual BufferInfo fetch_info(const ExecutionContext& context) = 0;
  virtual void fetch_contents(const Range& vertices, const Range& triangles, const HostOutput& output,
                              const ExecutionContext& context) = 0;
  virtual std::pair<BufferInfo, Report> replace_contents(std::uint64_t version, const Batch& batch,
                                                         const BatchOptions& options,
                                                         const ExecutionContext& context) = 0;
  virtual void render_depth_images(const std::vector<TransformOrChain>& cameras, const Canvas& canvas,
                                   const ExecutionContext& context) = 0;

 private:
  friend class Engine;

  void update_cached_info(const BufferInfo& info);

  std::string handle_;
  mutable std::mutex mutex_;
  BufferInfo info_;
  std::atomic<bool> detached_ = false;
  bool borrowed_ = false;
};

/// All of a buffer, in host memory.
struct Downloaded {
  explicit Downloaded(Resident& buffer, const ExecutionContext& context = {});

  BufferInfo info;
  Buffer records;
  std::vector<Triangle> triangles;
};

}  // namespace vexform
