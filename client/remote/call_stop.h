#pragma once

#include <optional>
#include <stop_token>

#include "vexform/client/remote/remote_engine.h"

namespace vexform::remote {

/// The stop token of one call, which is stopped by RemoteOptions::stop or by the call's ExecutionContext.
class CallStop {
 public:
  CallStop(const RemoteOptions& options, const ExecutionContext& context)
      : token_(context.stop_token.stop_possible() ? context.stop_token : options.stop) {
    if (!context.stop_token.stop_possible() || !options.stop.stop_possible()) return;
    const std::stop_source combined;
    token_ = combined.get_token();
    on_engine_stop_.emplace(options.stop, RequestStop{combined});
    on_call_stop_.emplace(context.stop_token, RequestStop{combined});
  }

  /// The token is stopped only while this object lives.
  [[nodiscard]] const std::stop_token& token() const { return token_; }

 private:
  struct RequestStop {
    std::stop_source source;

    void operator()() const { std::stop_source(source).request_stop(); }
  };

  std::stop_token token_;
  std::optional<std::stop_callback<RequestStop>> on_engine_stop_;
  std::optional<std::stop_callback<RequestStop>> on_call_stop_;
};

}  // namespace vexform::remote
