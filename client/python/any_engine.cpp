#include "any_engine.h"

#include "forks.h"
#include "vexform/kernels/backends.h"
#include "vexform/kernels/verifying_engine.h"
#include "vexform/proto/haste.h"

namespace vexform::python {

AnyEngine::AnyEngine(Backend backend, std::optional<int> device, bool verify)
    : backend_(backend), verify_(verify), host_(checked(make_engine_on(device, backend))) {}

AnyEngine::AnyEngine(std::string_view address, const RemoteOptions& options)
    : backend_(options.backend), verify_(options.verify.has_value()) {
  check_not_forked();
  wire::skip_lock_order_checks();
  remote_ = kept_from_children(std::make_shared<RemoteEngine>(address, options));
  host_ = checked(remote_);
}

const std::shared_ptr<Engine>& AnyEngine::shared() const {
  if (remote()) check_not_forked();
  return host_;
}

const std::shared_ptr<Engine>& AnyEngine::on(std::optional<int> device) {
  if (!device) return shared();
  if (remote() || verify_ || (backend_ != Backend::kAuto && backend_ != Backend::kCuda))
    throw_error(Cause::kBadArgument,
                "the array is on a GPU, and this engine takes host memory only; copy it to the host");
  std::shared_ptr<Engine>& engine = gpus_[*device];
  if (!engine) engine = make_engine_on(device, Backend::kCuda);
  return engine;
}

Capabilities AnyEngine::capabilities(const ExecutionContext& context) const {
  if (!remote()) return local_capabilities();
  check_not_forked();
  return remote_->capabilities(context);
}

std::shared_ptr<Engine> AnyEngine::checked(std::shared_ptr<Engine> engine) const {
  if (!verify_) return engine;
  return {new VerifyingEngine(*engine, Coverage::kAll), [engine](const Engine* outer) { delete outer; }};
}

}  // namespace vexform::python
