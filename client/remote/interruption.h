#pragma once

#include <chrono>
#include <optional>

#include "vexform/core/error.h"

namespace vexform::remote {

/// A failure that says nothing against the request, so that another try may do better.
class Interruption : public Error {
 public:
  explicit Interruption(const Error& error,
                        std::optional<std::chrono::milliseconds> invitation = std::nullopt)
      : Error(error), invitation(invitation) {}

  /// When the server would have the call again. Without this, it may have done more than it answered.
  std::optional<std::chrono::milliseconds> invitation;
};

}  // namespace vexform::remote
