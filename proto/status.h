#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>

#include <chrono>
#include <optional>

#include "vexform/core/error.h"

// An Error's Cause crosses gRPC as the nearest status code, and exactly as trailing metadata.

namespace vexform::wire {

/// A client may name its request. The trailers of a call that failed always do.
inline constexpr const char* kRequestIdKey = "x-request-id";

/// A client that sends this holds its data back until the server's headers say that the call is let in.
inline constexpr const char* kAwaitsTurnKey = "vexform-awaits-turn";

/// Such as "NOT_FOUND".
std::string_view name_of(grpc::StatusCode code);

/// Whether it is for the server's operator to look into.
inline bool is_servers_fault(grpc::StatusCode code) {
  return code == grpc::INTERNAL || code == grpc::DATA_LOSS;
}

grpc::Status status_of(const Error& error, grpc::ServerContext& context);

/// For a call that its client has given up.
grpc::Status status_of_cancellation(const grpc::ServerContext& context);

/// Says that nothing was done but what was answered, and that the client may ask for the rest after `delay`.
void invite_back(std::chrono::milliseconds delay, grpc::ServerContext& context);

/// That delay, if the server named one.
std::optional<std::chrono::milliseconds> invitation_in(const grpc::ClientContext& context);

/// The status for the exception that is being handled.
grpc::Status status_of_current_exception(grpc::ServerContext& context);

/// The Error for a call that failed. It names the server.
Error error_of(const grpc::Status& status, const grpc::ClientContext& context, std::string_view address);

/// Whether the server's own code ended the call, and not a deadline, a cancellation or a broken connection.
bool is_from_handler(const grpc::Status& status, const grpc::ClientContext& context);

}  // namespace vexform::wire
