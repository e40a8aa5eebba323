#pragma once

#include "vexform/core/engine.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform {

/// Runs another engine, and the reference beside it. Any difference, NaN payloads aside, is thrown
/// as Cause::kMismatch. Host memory only; each chunk in flight takes a copy of its output.
/// A resident buffer has a twin on the reference engine, and is always compared in full.
class VerifyingEngine final : public Engine {
 public:
  VerifyingEngine(Engine& checked, Coverage coverage) : checked_(checked), coverage_(coverage) {}

  [[nodiscard]] ChunkingHint pace() const override { return checked_.pace(); }
  Buffer allocate(std::size_t size, const ExecutionContext& context = {}) override {
    return checked_.allocate(size, context);
  }
  std::vector<BufferInfo> residents(const ExecutionContext& context = {}) override {
    return checked_.residents(context);
  }

  /// Downloads the buffer, to have a copy for the reference.
  std::unique_ptr<Resident> adopt(const std::string& handle, const ExecutionContext& context = {}) override;

 private:
  class VerifyingJob;

  std::unique_ptr<Resident> create_resident_buffer(const RecordPacker& packer, const Chunk& chunk,
                                                   std::span<const Triangle> triangles, Ownership ownership,
                                                   const ExecutionContext& context) override;
  std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout, const Options& options,
                                const ExecutionContext& context) override;
  Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) override;

  Engine& checked_;
  Coverage coverage_;
  ReferenceEngine reference_;
};

/// Throws Cause::kMismatch unless the outputs of two chunks agree. Errors count from `first_index`.
void compare_outputs(const Layout& layout, const Chunk& expected, const Chunk& actual,
                     std::uint64_t first_index);

}  // namespace vexform
