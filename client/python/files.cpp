#include "any_engine.h"
#include "gil.h"
#include "motions.h"
#include "options.h"

namespace vexform::python {

void bind_files(nb::class_<AnyEngine>& engine) {
  using Path = std::filesystem::path;
  engine.def("apply_file", [](const AnyEngine& self, const KeptMotion& kept, const Path& input,
                              const Path& output, const nb::dict& given) {
    batch::Options options = options_from(given);
    const TransformOrChain motion = kept.motion();
    const formats::Applied applied = run_without_gil([&](const ExecutionContext& context) {
      options.stop = context.stop_token;
      return std::visit(
          [&](const auto& one) { return formats::apply_file(self.host(), one, input, output, options); },
          motion);
    });
    return to_python(formats::json_of(applied));
  });
  engine.def("info",
             [](const AnyEngine& self, const KeptMotion& motion, const Path& path, const nb::dict& given) {
               batch::Options options = options_from(given);
               return to_python(formats::json_of(run_without_gil([&](const ExecutionContext& context) {
                 options.stop = context.stop_token;
                 return formats::survey_file(self.host(), motion.chain(), path, options);
               })));
             });
}

}  // namespace vexform::python
