#pragma once

#include "vexform/kernels/engine/backend_engine.h"
#include "vexform/kernels/reference/reference_backend.h"

namespace vexform {

/// Computes one record at a time, on one thread. The other engines are verified against this one.
class ReferenceEngine final : public BackendEngine {
 public:
  ReferenceEngine() : BackendEngine(std::make_shared<ReferenceBackend>(), {kHostChunkBytes, 1}) {}
};

}  // namespace vexform
