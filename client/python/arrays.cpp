#include "any_engine.h"
#include "gil.h"
#include "motions.h"
#include "operands.h"

// Transforming and measuring the caller's arrays.

namespace vexform::python {
namespace {

// Up to here a call takes microseconds, and getting the GIL back from another thread could take milliseconds.
constexpr std::uint64_t kPointsWithTheGil = 4096;

// Work in this process runs at the speed of memory, so Ctrl-C waits for it and leaves no array half done.
template <class Work>
auto run_on(const AnyEngine& engine, const Operands& operands, const Work& work) {
  const auto checked = [&](const ExecutionContext& context) {
    operands.check_guess();
    return work(context);
  };
  if (engine.remote()) return run_without_gil(checked);
  if (operands.chunk().count <= kPointsWithTheGil && !operands.device()) return checked({});
  const WithoutGil released;
  return checked({});
}

Transform resolved_on(AnyEngine& engine, const KeptMotion& motion, const Operands& operands) {
  if (!motion.measures()) return motion.transform();
  Engine& used = *engine.on(operands.device());
  return run_on(engine, operands, [&](const ExecutionContext& context) {
    return used.resolve(motion.chain(), operands.layout(), operands.chunk(), context);
  });
}

using LayoutName = std::optional<std::string_view>;

nb::object transform_arrays(AnyEngine& engine, const KeptMotion& motion, nb::handle points, nb::handle out,
                            nb::handle normals, nb::handle normals_out, LayoutName layout, bool divide,
                            bool allow_precision_loss, std::string_view arithmetic, bool wants_report) {
  const Options options{divide, allow_precision_loss, parse_arithmetic(arithmetic)};
  const Operands operands({points, out, normals, normals_out, layout});
  const Transform transform = resolved_on(engine, motion, operands);
  Engine& used = *engine.on(operands.device());
  const Report report = run_on(engine, operands, [&](const ExecutionContext& context) {
    if (!allow_precision_loss) operands.check_passing();
    return used.transform(transform, operands.layout(), operands.chunk(), options, context);
  });
  return wants_report ? nb::object(describe(report.tally, report.backend)) : nb::none();
}

Measurement measure_array(AnyEngine& engine, const KeptMotion& motion, nb::handle points, LayoutName layout,
                          bool centroid) {
  const Operands operands({.points = points, .layout = layout, .whole = false});
  const Transform transform = resolved_on(engine, motion, operands);
  Engine& used = *engine.on(operands.device());
  return run_on(engine, operands, [&](const ExecutionContext& context) {
    return used.measure(transform, operands.layout(), operands.chunk(),
                        centroid ? Centroid::kCompute : Centroid::kSkip, context);
  });
}

}  // namespace

void bind_arrays(nb::class_<AnyEngine>& engine) {
  const auto any = nb::arg().none();
  engine.def("transform", transform_arrays, any, any, any, any, any, any, any, any, any, any);
  engine.def("measure", measure_array);
  engine.def("resolve", [](AnyEngine& self, const KeptMotion& motion, nb::handle points, LayoutName layout) {
    return KeptMotion(
        resolved_on(self, motion, Operands({.points = points, .layout = layout, .whole = false})));
  });
}

}  // namespace vexform::python
