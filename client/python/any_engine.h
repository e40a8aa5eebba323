#pragma once

#include <map>

#include "bindings.h"
#include "vexform/client/remote/remote_engine.h"

namespace vexform::python {

/// An embedded engine, with one more for each GPU that an array turns up on; or a remote one.
class AnyEngine {
 public:
  AnyEngine(Backend backend, std::optional<int> device, bool verify);
  AnyEngine(std::string_view address, const RemoteOptions& options);

  [[nodiscard]] Engine& host() const { return *shared(); }
  [[nodiscard]] const std::shared_ptr<Engine>& shared() const;
  [[nodiscard]] bool remote() const { return remote_ != nullptr; }

  /// For arrays on that GPU, or on none. The caller holds the GIL.
  const std::shared_ptr<Engine>& on(std::optional<int> device);

  [[nodiscard]] Capabilities capabilities(const ExecutionContext& context) const;

 private:
  [[nodiscard]] std::shared_ptr<Engine> checked(std::shared_ptr<Engine> engine) const;

  Backend backend_;
  bool verify_;
  std::shared_ptr<RemoteEngine> remote_;
  std::shared_ptr<Engine> host_;
  std::map<int, std::shared_ptr<Engine>> gpus_;
};

}  // namespace vexform::python
