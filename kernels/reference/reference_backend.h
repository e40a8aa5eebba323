#pragma once

#include "vexform/kernels/host_backend.h"

namespace vexform {

/// Implements each operation as one scalar loop on the calling thread.
class ReferenceBackend : public HostBackend {
 public:
  ReferenceBackend() : HostBackend(Backend::kReference) {}

  void copy(void* destination, const void* source, std::size_t size,
            const ExecutionContext& context) override;
  void transform(const TransformOperation& operation, const ExecutionContext& context) override;
  void measure(const MeasureOperation& operation, const ExecutionContext& context) override;
  void cull(const CullOperation& operation, const ExecutionContext& context) override;
  void draw(const DrawOperation& operation, const ExecutionContext& context) override;
  void remap_triangles(const RemapTriangles& remap, std::uint64_t output_count,
                       const ExecutionContext& context) override;
};

}  // namespace vexform
