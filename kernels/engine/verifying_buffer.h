#pragma once

#include "vexform/core/resident/resident_buffer.h"

namespace vexform {

/// Does everything to both buffers, and throws Cause::kMismatch where their results differ.
std::unique_ptr<Resident> make_verifying_buffer(std::unique_ptr<Resident> checked,
                                                std::unique_ptr<Resident> reference);

}  // namespace vexform
