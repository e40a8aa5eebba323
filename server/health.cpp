#include "vexform/server/health.h"

#include <grpcpp/alarm.h>

#include "vexform/server/call.h"

namespace vexform::server {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

struct Clinic {
  Health& health;
  Desk& desk;
  std::vector<std::string> names;

  [[nodiscard]] HealthCheckResponse examine(const HealthCheckRequest& request) const {
    HealthCheckResponse response;
    response.set_status(desk.draining.stop_requested() ? HealthCheckResponse::NOT_SERVING
                                                       : HealthCheckResponse::SERVING);
    if (!request.service().empty() && std::ranges::find(names, request.service()) == names.end())
      response.set_status(HealthCheckResponse::SERVICE_UNKNOWN);
    return response;
  }
};

class Check final : public Call {
 public:
  explicit Check(const Clinic& clinic) : Call(clinic.desk), clinic_(clinic) {
    clinic.health.RequestCheck(&context_, &request_, &responder_, &desk_.queue, &desk_.queue, acceptance());
  }

 private:
  void begin() override {
    new Check(clinic_);
    const HealthCheckResponse response = clinic_.examine(request_);
    const bool known = response.status() != HealthCheckResponse::SERVICE_UNKNOWN;
    responder_.Finish(response,
                      known ? grpc::Status::OK : grpc::Status(grpc::NOT_FOUND, "service: it is unknown"),
                      expect(finished_));
  }

  Clinic clinic_;
  HealthCheckRequest request_;
  grpc::ServerAsyncResponseWriter<HealthCheckResponse> responder_{&context_};
  Tag finished_{this, [](bool /*ok*/) {}};
};

// Health changes once, when the server begins to stop. The watch ends there.
class Watch final : public Call {
 public:
  explicit Watch(const Clinic& clinic) : Call(clinic.desk), clinic_(clinic) {
    clinic.health.RequestWatch(&context_, &request_, &writer_, &desk_.queue, &desk_.queue, acceptance());
  }

 private:
  using OnStop = std::stop_callback<std::function<void()>>;

  void begin() override {
    new Watch(clinic_);
    writer_.Write(clinic_.examine(request_), expect(written_));
  }

  void await_change() {
    change_.Set(&desk_.queue, gpr_inf_future(GPR_CLOCK_MONOTONIC), expect(changed_));
    on_draining_.emplace(desk_.draining.get_token(), [this] { change_.Cancel(); });
    on_over_.emplace(over(), [this] { change_.Cancel(); });
  }

  Clinic clinic_;
  HealthCheckRequest request_;
  grpc::ServerAsyncWriter<HealthCheckResponse> writer_{&context_};
  grpc::Alarm change_;
  std::optional<OnStop> on_draining_;
  std::optional<OnStop> on_over_;
  Tag finished_{this, [](bool /*ok*/) {}};
  Tag written_{this, [this](bool /*ok*/) { await_change(); }};
  Tag changed_{this, [this](bool /*ok*/) {
                 writer_.WriteAndFinish(clinic_.examine(request_), {}, grpc::Status::OK, expect(finished_));
               }};
};

}  // namespace

void accept_health_calls(Health& health, Desk& desk, const std::vector<std::string>& names) {
  const Clinic clinic{health, desk, names};
  new Check(clinic);
  new Watch(clinic);
}

}  // namespace vexform::server
