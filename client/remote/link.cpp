#include "vexform/client/remote/link.h"

#include <fcntl.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <poll.h>
#include <sys/socket.h>

#include "vexform/client/remote/interruption.h"
#include "vexform/core/string_utils.h"
#include "vexform/proto/address.h"
#include "vexform/proto/haste.h"
#include "vexform/proto/keepalive.h"
#include "vexform/proto/status.h"
#include "vexform/proto/tls.h"

namespace vexform::remote {
namespace {

constexpr std::chrono::seconds kPatience{5};

[[noreturn]] void fail_to_reach(const std::string& address) {
  const std::string reason = std::generic_category().message(errno);
  throw Interruption({Cause::kUnavailable, fmt::format("cannot reach a server at {}: {}",
                                                       replace_control_characters(address), reason)});
}

// Empty unless the address is of a unix socket.
FileDescriptor socket_to(const std::string& address, const std::stop_token& stop) {
  const std::optional<std::string> path = wire::socket_path(address);
  if (!path) return FileDescriptor();
  FileDescriptor socket = wire::connect_to(*path, SOCK_STREAM);
  if (!socket) fail_to_reach(address);
  wire::widen(socket);
  // A gRPC server speaks first. gRPC would wait for that for ever on a socket that it did not open.
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (pollfd watched = {socket.get(), POLLIN}; poll(&watched, 1, 50) <= 0;) {
    throw_if_cancelled(stop);
    errno = ETIMEDOUT;
    if (std::chrono::steady_clock::now() > deadline) fail_to_reach(address);
  }
  return socket;
}

std::shared_ptr<grpc::Channel> channel_to(const std::string& address, const FileDescriptor& socket,
                                          const std::optional<TlsFiles>& tls, Routing routing) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(wire::kMaxReplyBytes);
  if (socket) {
    const int twin = fcntl(socket.get(), F_DUPFD_CLOEXEC, 0);  // For gRPC to own.
    if (twin < 0) fail_to_reach(address);
    return grpc::CreateCustomInsecureChannelFromFd(address, twin, arguments);
  }
  // The data goes only where it was told to, whatever http_proxy says.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetLoadBalancingPolicyName(routing == Routing::kBalanced ? "round_robin" : "pick_first");
  // So that a new channel connects at once, and does not sit out the back-off of the one that it replaces.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Retrying would keep every request of a stream until the first reply.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // Despite its name, this is how long one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, std::chrono::milliseconds(kPatience).count());
  for (const auto& [name, value] : wire::kKeepalive) arguments.SetInt(name, value);
  if (!tls) return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  const wire::Pem pem(*tls);
  return grpc::CreateCustomChannel(address, grpc::SslCredentials({pem.authority, pem.key, pem.certificate}),
                                   arguments);
}

const std::string& token_for(const std::string& address, const RemoteOptions& options) {
  if (options.token.empty()) return options.token;
  check_secret(options.token);
  if (!options.tls && !wire::socket_path(address) && !wire::is_loopback(address))
    throw_error(Cause::kBadArgument, "the token would go to {} in plain text. Use TLS",
                replace_control_characters(address));
  return options.token;
}

std::string path_of(std::string_view method) { return fmt::format("/vexform.v1.{}", method); }

}  // namespace

// gRPC requires a queue to be shut down and emptied.
CallState::~CallState() {
  reprieve_.reset();
  queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
  }
}

void CallState::cancel(bool patiently) {
  if (cancelling_.exchange(true)) return;
  if (!patiently) {
    context.TryCancel();
  } else {
    reprieve_.emplace().Set(&queue, std::chrono::system_clock::now() + kPatience, &reprieve_);
  }
}

void* CallState::next(bool& ok, bool eagerly) {
  void* tag = nullptr;
  if (eagerly && wire::next_eagerly(queue, tag, ok) == grpc::CompletionQueue::GOT_EVENT) {
    if (tag != &reprieve_) return tag;
    context.TryCancel();
  }
  while (queue.Next(&tag, &ok) && tag == &reprieve_) context.TryCancel();
  return tag;
}

Link::Link(std::string address, const RemoteOptions& options, Routing routing,
           std::shared_ptr<Standing> standing, const std::stop_token& stop)
    : address_(std::move(address)),
      standing_(std::move(standing)),
      token_(token_for(address_, options)),
      socket_(socket_to(address_, stop)),
      stub_(channel_to(address_, socket_, options.tls, routing)) {
  if (auto path = wire::sharing_path(address_); path && options.share_memory)
    sharing_ = std::make_shared<Sharing>(std::move(*path), socket_);
}

void Link::check_still_shared(Written written) const {
  if (written.empty() || locate(written.data(), written.size())) return;
  throw_error(Cause::kUnavailable, "server {}: another call on the same shared buffer got no answer",
              replace_control_characters(address_));
}

bool Link::broken() const {
  pollfd watched = {socket_.get(), POLLRDHUP};
  return lost_ || (socket_ && poll(&watched, 1, 0) > 0);
}

void Link::fail_with(const grpc::Status& status, const grpc::ClientContext& context,
                     const std::stop_token& stop) {
  throw_if_cancelled(stop);
  const Error error = wire::error_of(status, context, address_);
  if (wire::is_from_handler(status, context)) {
    standing_->has_answered = true;
    const auto invitation = wire::invitation_in(context);
    if (!invitation) throw Error(error);
    standing_->has_been_busy = true;
    throw Interruption(error, invitation);
  }
  // The others are what a stream gives when it is reset.
  constexpr std::array kBreaks = {grpc::UNAVAILABLE, grpc::CANCELLED, grpc::INTERNAL, grpc::UNKNOWN};
  if (!std::ranges::contains(kBreaks, status.error_code())) throw Error(error);
  if (status.error_code() == grpc::UNAVAILABLE) lost_ = true;
  throw Interruption(error);
}

void Link::sign(grpc::ClientContext& context) const {
  if (!token_.empty()) context.AddMetadata(wire::kAuthorization, "Bearer " + token_);
}

grpc::Status Link::call(CallState& state, std::string_view method, const grpc::ByteBuffer& request,
                        grpc::ByteBuffer& reply) {
  grpc::Status status;
  const std::string path = path_of(method);
  sign(state.context);
  const auto call = stub_.PrepareUnaryCall(&state.context, path, request, &state.queue);
  call->StartCall();
  call->Finish(&reply, &status, &status);
  await_reply(state);
  return status;
}

// Eagerness is wasted if the server needs this very core. So after a slow call it has to be earned again.
void Link::await_reply(CallState& state) {
  constexpr int kCallsToEarnIt = 32;
  static std::atomic<int> waiting = 0;
  const Stopwatch waited;
  bool ok = false;
  state.next(ok, waiting++ == 0 && brisk_calls_ == kCallsToEarnIt);
  const bool brisk = --waiting == 0 && waited.seconds() < wire::kEagerSeconds;
  brisk_calls_ = brisk ? std::min(brisk_calls_ + 1, kCallsToEarnIt) : 0;
}

// A reply that arrives is used even after a stop, since it may name a buffer that has to be released.
grpc::ByteBuffer Link::call(std::string_view method, const grpc::ByteBuffer& request,
                            const std::stop_token& stop, Written written) {
  throw_if_cancelled(stop);
  CallState state;
  grpc::ByteBuffer reply;
  const std::stop_callback on_stop(stop, [&] { state.cancel(!written.empty()); });
  const grpc::Status status = call(state, method, request, reply);
  if (status.ok()) {
    standing_->has_answered = true;
    return reply;
  }
  if (!written.empty() && !wire::is_from_handler(status, state.context)) sharing_->withdraw(written);
  fail_with(status, state.context, stop);
}

void Link::tell(std::string_view method, const grpc::ByteBuffer& request) {
  CallState state;
  state.context.set_deadline(std::chrono::system_clock::now() + kPatience);
  grpc::ByteBuffer reply;
  call(state, method, request, reply);
}

std::unique_ptr<grpc::GenericClientAsyncReaderWriter> Link::prepare_stream(std::string_view method,
                                                                           CallState& state) {
  sign(state.context);
  return stub_.PrepareCall(&state.context, path_of(method), &state.queue);
}

}  // namespace vexform::remote
