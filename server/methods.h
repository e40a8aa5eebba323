#pragma once

#include <span>
#include <variant>

#include "vexform/server/handlers.h"

namespace vexform::server {

struct Method {
  std::string_view path;
  std::variant<UnaryMethod, LongMethod, FeedMethod, StreamMethod> handler;

  /// It takes next to nothing, and must work on a server that is full.
  bool urgent = false;
};

/// Every RPC of vexform.v1.
std::span<const Method> methods();

/// Such as "Transform", by its place in `methods()`; "unknown" for the one past the last.
std::string_view name_of_method(std::size_t method);

}  // namespace vexform::server
