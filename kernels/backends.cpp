#include "vexform/kernels/backends.h"

#include "vexform/core/process.h"
#include "vexform/kernels/cpu/cpu_engine.h"
#include "vexform/kernels/cuda/cuda_engine.h"
#include "vexform/kernels/engine/auto_engine.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform {

std::unique_ptr<LocalEngine> make_engine(Backend backend) { return make_engine_on({}, backend); }

std::unique_ptr<LocalEngine> make_engine_on(std::optional<int> device, Backend backend) {
  switch (backend) {
    case Backend::kCuda: return make_cuda_engine({}, device);
    case Backend::kCpu: return std::make_unique<CpuEngine>();
    case Backend::kReference: return std::make_unique<ReferenceEngine>();
    default: return std::make_unique<AutoEngine>([device] { return make_cuda_engine({}, device); });
  }
}

Capabilities local_capabilities() {
  return {.version = std::string(version()),
          .backends = {get_cuda_status(), cpu::get_status(), {Backend::kReference, true, "scalar, 1 thread"}},
          .limits = {{"chain_bytes", kMaxChainBytes},
                     {"chain_steps", kMaxSteps},
                     {"measuring_steps", kMaxMeasuringSteps},
                     {"inverse_nesting", kMaxNesting},
                     {"record_bytes", kMaxRecordBytes},
                     {"attributes", kMaxAttributes},
                     {"batch_parts", kMaxParts},
                     {"image_side", kMaxImageSide},
                     {"image_pixels", kMaxImagePixels}}};
}

}  // namespace vexform
