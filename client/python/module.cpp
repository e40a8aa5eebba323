#include "any_engine.h"
#include "forks.h"
#include "gil.h"
#include "vexform/core/process.h"
#include "vexform/kernels/cuda/cuda_engine.h"

namespace vexform::python {
namespace {

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    if (error.cause() == Cause::kCancelled && PyErr_CheckSignals() != 0) return;
    const nb::object type =
        nb::module_::import_("vexform.errors").attr("BY_CAUSE")[static_cast<int>(error.cause())];
    const nb::object text =
        nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
    PyErr_SetObject(type.ptr(), text.ptr());
  }
}

AnyEngine connect_to(std::string_view address, std::string_view backend, bool verify,
                     const std::optional<std::string>& token, const std::filesystem::path& token_file,
                     bool tls, const std::array<std::filesystem::path, 3>& files, bool share_memory,
                     double patience) {
  RemoteOptions options{.backend = static_cast<Backend>(choice("backend", backend, kBackendNames)),
                        .share_memory = share_memory,
                        .token = token ? *token : client_token(token_file),
                        .patience = std::chrono::duration<double>(patience)};
  options.tls = client_tls(tls, {files[0], files[1], files[2]});
  if (verify) options.verify = Coverage::kAll;
  return {address, options};
}

nb::object allocate(const AnyEngine& engine, std::size_t size) {
  auto owned = kept_from_children(std::make_shared<std::pair<std::shared_ptr<Engine>, Buffer>>(
      engine.shared(), run_without_gil([&](const ExecutionContext& context) {
        return engine.host().allocate(size, context);
      })));
  return array_within<std::uint8_t>(std::move(owned), [](auto& one) { return one->second.data(); }, {size});
}

}  // namespace

}  // namespace vexform::python

// NOLINTNEXTLINE(misc-use-anonymous-namespace,performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  using namespace vexform;
  using namespace vexform::python;
  nb::set_leak_warnings(false);  // The embedded engine lasts as long as the process.
  nb::register_exception_translator(translate);
  module.attr("__version__") = version();
  module.def("gpu_count", get_cuda_device_count);

  nb::class_<AnyEngine> engine(module, "Engine");
  engine.def(
      "__init__", [](AnyEngine* self, std::string_view backend, std::optional<int> device, bool verify) {
        new (self) AnyEngine(static_cast<Backend>(choice("backend", backend, kBackendNames)), device, verify);
      });
  engine.def_static("remote", connect_to);
  engine.def("allocate", allocate);
  engine.def("status", [](const AnyEngine& self) {
    return to_python(formats::json_of(
        run_without_gil([&](const ExecutionContext& context) { return self.capabilities(context); })));
  });

  bind_motions(module);
  bind_arrays(engine);
  bind_residents(module, engine);
  bind_files(engine);
  bind_reading(engine);
  bind_batches(module, engine);
}
