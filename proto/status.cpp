#include "vexform/proto/status.h"

#include <algorithm>
#include <array>

#include "vexform/core/string_utils.h"

namespace vexform::wire {
namespace {

constexpr const char* kCauseKey = "vexform-cause";

// Stock clients that have a retry policy obey this by themselves.
constexpr const char* kPushbackKey = "grpc-retry-pushback-ms";

struct Meaning {
  Cause cause;
  grpc::StatusCode code;
  std::string_view name;
};

// Where causes share a code, the first is the one that the code alone is taken for.
constexpr auto kMeanings = std::to_array<Meaning>({
    {Cause::kBadArgument, grpc::INVALID_ARGUMENT, "bad-argument"},
    {Cause::kBadChain, grpc::INVALID_ARGUMENT, "bad-chain"},
    {Cause::kBadData, grpc::INVALID_ARGUMENT, "bad-data"},
    {Cause::kOverflow, grpc::OUT_OF_RANGE, "overflow"},
    {Cause::kPrecisionLost, grpc::FAILED_PRECONDITION, "precision-lost"},
    {Cause::kMismatch, grpc::DATA_LOSS, "mismatch"},
    {Cause::kExhausted, grpc::RESOURCE_EXHAUSTED, "exhausted"},
    {Cause::kUnavailable, grpc::UNAVAILABLE, "unavailable"},
    {Cause::kCancelled, grpc::CANCELLED, "cancelled"},
    {Cause::kSystem, grpc::INTERNAL, "system"},
    {Cause::kNotFound, grpc::NOT_FOUND, "not-found"},
    {Cause::kConflict, grpc::ABORTED, "conflict"},
    {Cause::kDenied, grpc::UNAUTHENTICATED, "denied"},
});

// Empty if there is none.
std::string_view trailer(const grpc::ClientContext& context, const char* key) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find(key);
  return found != trailers.end() ? std::string_view(found->second.data(), found->second.size()) : "";
}

}  // namespace

std::string_view name_of(grpc::StatusCode code) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
       "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE",
       "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"});
  return kNames.at(code);
}

grpc::Status status_of(const Error& error, grpc::ServerContext& context) {
  const Meaning& meaning = *std::ranges::find(kMeanings, error.cause(), &Meaning::cause);
  context.AddTrailingMetadata(kCauseKey, std::string(meaning.name));
  return {meaning.code, error.what()};
}

grpc::Status status_of_cancellation(const grpc::ServerContext& context) {
  if (context.deadline() <= std::chrono::system_clock::now())
    return {grpc::DEADLINE_EXCEEDED, "its deadline passed"};
  return {grpc::CANCELLED, "its client has gone"};
}

void invite_back(std::chrono::milliseconds delay, grpc::ServerContext& context) {
  context.AddTrailingMetadata(kPushbackKey, std::to_string(delay.count()));
}

std::optional<std::chrono::milliseconds> invitation_in(const grpc::ClientContext& context) {
  const std::optional<double> delay = parse_number(trailer(context, kPushbackKey));
  if (!delay || !(*delay >= 0)) return std::nullopt;
  return std::chrono::milliseconds(static_cast<int>(std::min(*delay, 60e3)));
}

grpc::Status status_of_current_exception(grpc::ServerContext& context) {
  try {
    throw;
  } catch (const Error& error) {
    return status_of(error, context);
  } catch (const std::bad_alloc&) {
    return status_of({Cause::kExhausted, "the server is out of memory"}, context);
  } catch (const std::exception& error) {
    return status_of({Cause::kSystem, error.what()}, context);
  }
}

bool is_from_handler(const grpc::Status& status, const grpc::ClientContext& context) {
  return status.ok() || context.GetServerTrailingMetadata().contains(kCauseKey);
}

Error error_of(const grpc::Status& status, const grpc::ClientContext& context, std::string_view address) {
  const std::string_view named = trailer(context, kCauseKey);
  const auto* meaning = !named.empty() ? std::ranges::find(kMeanings, named, &Meaning::name)
                                       : std::ranges::find(kMeanings, status.error_code(), &Meaning::code);
  const bool unreachable = named.empty() && status.error_code() == grpc::UNAVAILABLE;
  std::string message = fmt::format("{} {}: {}", unreachable ? "cannot reach a server at" : "server",
                                    replace_control_characters(address), status.error_message());
  if (const std::string_view id = trailer(context, kRequestIdKey);
      !id.empty() && is_servers_fault(status.error_code()))
    message += fmt::format(" (request {} in its log)", replace_control_characters(id));
  return {meaning != kMeanings.end() ? meaning->cause : Cause::kSystem, message};
}

}  // namespace vexform::wire
