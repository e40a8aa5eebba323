#include "vexform/server/account.h"

#include "vexform/core/process.h"
#include "vexform/proto/status.h"
#include "vexform/server/log.h"
#include "vexform/server/methods.h"

namespace vexform::server {
namespace {

// An overloaded server dismisses thousands of calls a second.
bool is_first_this_second() {
  static std::atomic<std::time_t> last = 0;
  const std::time_t now = std::time(nullptr);
  return last.exchange(now) != now;
}

}  // namespace

const std::string& Account::request_id() {
  constexpr std::size_t kLongest = 128;
  if (!request_id_.empty()) return request_id_;
  if (const auto given = context_.client_metadata().find(wire::kRequestIdKey);
      given != context_.client_metadata().end()) {
    request_id_.assign(given->second.data(), std::min(given->second.size(), kLongest));
  }
  // gRPC takes in any bytes, but ends the process if it is asked to send back what is not visible ASCII.
  if (request_id_.empty() || !std::ranges::all_of(request_id_, [](char c) { return c >= ' ' && c <= '~'; }))
    request_id_ = random_token().substr(0, 16);
  return request_id_;
}

void Account::add_work(std::uint64_t points, const Stages& seconds) {
  points_ += points;
  if (metrics_ != nullptr) metrics_->count_work(method_, points, seconds);
}

void Account::add_bytes(std::uint64_t received, std::uint64_t sent) {
  received_ += received;
  sent_ += sent;
  if (metrics_ != nullptr) metrics_->count_bytes(received, sent);
}

void Account::add_dismissal(Budget::Reason reason) {
  dismissed_ = true;
  if (metrics_ != nullptr) metrics_->count_dismissal(reason);
}

void Account::close(const grpc::Status& status) {
  const double seconds = since_.seconds();
  if (metrics_ != nullptr) metrics_->count_call(method_, status.error_code(), seconds, queued_seconds_);
  LogLevel level = dismissed_ && is_first_this_second() ? LogLevel::warn : LogLevel::debug;
  if (wire::is_servers_fault(status.error_code())) level = LogLevel::err;
  if (!logs(level)) return;
  log(level, status.ok() ? "done" : status.error_message(),
      {{"request_id", request_id()},
       {"method", std::string(name_of_method(method_))},
       {"code", std::string(wire::name_of(status.error_code()))},
       {"peer", peer_},
       {"seconds", seconds},
       {"queued_seconds", queued_seconds_},
       {"points", points_},
       {"bytes_received", received_},
       {"bytes_sent", sent_}});
}

}  // namespace vexform::server
