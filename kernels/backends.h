#pragma once

#include <memory>
#include <optional>

#include "vexform/core/backend.h"
#include "vexform/kernels/engine/local_engine.h"

namespace vexform {

/// An engine in this process. Throws Cause::kUnavailable for kCuda with no usable GPU.
std::unique_ptr<LocalEngine> make_engine(Backend backend = Backend::kAuto);

/// The same, with CUDA's number for the GPU to use.
std::unique_ptr<LocalEngine> make_engine_on(std::optional<int> device, Backend backend = Backend::kAuto);

/// What each backend runs on here, or why it cannot, and the limits on chains and layouts.
/// Starts the GPU driver.
Capabilities local_capabilities();

}  // namespace vexform
