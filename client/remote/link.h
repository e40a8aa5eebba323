#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/generic/generic_stub.h>

#include <stop_token>
#include <string>

#include "vexform/client/remote/remote_engine.h"
#include "vexform/client/remote/sharing.h"
#include "vexform/client/remote/window.h"

// Calls in raw bytes. Methods are named as in "BufferService/Upload". Failures are thrown as Error, and as
// Interruption where another try may do better.

namespace vexform::remote {

/// Shared memory that a request has the server write. A cancelled call ends here before it ends there, and
/// the server must not write over memory that its owner has since put to another use. So such a call is first
/// given some seconds to end by itself, and if it ends with no word from the server, the memory is withdrawn.
using Written = std::span<std::byte>;

/// The context and the queue of one call.
class CallState {
 public:
  CallState() = default;
  CallState(const CallState&) = delete;
  CallState& operator=(const CallState&) = delete;
  ~CallState();

  /// At once, or if `patiently` after those seconds.
  void cancel(bool patiently);

  /// Waits for an operation, and gives its tag.
  void* next(bool& ok, bool eagerly = false);

  grpc::CompletionQueue queue;
  grpc::ClientContext context;

 private:
  std::atomic<bool> cancelling_ = false;
  std::optional<grpc::Alarm> reprieve_;
};

/// What has been learnt of the server at an address.
struct Standing {
  std::atomic<bool> has_answered = false;
  std::atomic<bool> has_been_busy = false;
  std::atomic<std::chrono::steady_clock::time_point> disgraced_until;
};

/// For a name that stands for several servers.
enum class Routing : std::uint8_t {
  kBalanced,
  kFixed,  ///< Every call goes to one of them, which holds the resident buffers.
};

/// A channel to a server, and the memory that is shared over it.
class Link {
 public:
  /// A unix socket is connected, and has answered, when this returns; TCP connects when first used.
  Link(std::string address, const RemoteOptions& options, Routing routing, std::shared_ptr<Standing> standing,
       const std::stop_token& stop);

  /// Whether it has lost its server.
  [[nodiscard]] bool broken() const;

  /// Throws the Error, or the Interruption, for a call that failed.
  [[noreturn]] void fail_with(const grpc::Status& status, const grpc::ClientContext& context,
                              const std::stop_token& stop);

  /// One unary call.
  grpc::ByteBuffer call(std::string_view method, const grpc::ByteBuffer& request, const std::stop_token& stop,
                        Written written = {});

  /// One for cleaning up, which is made even after a stop. It waits briefly, and ignores the outcome.
  void tell(std::string_view method, const grpc::ByteBuffer& request);

  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> prepare_stream(std::string_view method,
                                                                       CallState& state);

  /// Null unless memory may be shared.
  [[nodiscard]] Sharing* sharing() const { return sharing_.get(); }

  /// As Sharing::locate.
  [[nodiscard]] std::optional<v1::SharedSpan> locate(const std::byte* start, std::size_t size) const {
    return sharing_ ? sharing_->locate(start, size) : std::nullopt;
  }

  /// Throws if memory that the server has written was withdrawn meanwhile, by the failure of another call.
  void check_still_shared(Written written) const;

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] Standing& standing() const { return *standing_; }

  Window window;

 private:
  void await_reply(CallState& state);
  void sign(grpc::ClientContext& context) const;
  grpc::Status call(CallState& state, std::string_view method, const grpc::ByteBuffer& request,
                    grpc::ByteBuffer& reply);

  std::string address_;
  std::shared_ptr<Standing> standing_;
  std::atomic<bool> lost_ = false;
  std::atomic<int> brisk_calls_ = 0;  // Unary calls in a row that were over too soon to sleep for.
  std::string token_;
  FileDescriptor socket_;
  grpc::GenericStub stub_;
  std::shared_ptr<Sharing> sharing_;
};

}  // namespace vexform::remote
