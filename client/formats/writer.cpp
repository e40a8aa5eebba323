#include "vexform/client/formats/writer.h"

#include "vexform/client/formats/conversion.h"
#include "vexform/core/partial_transform_error.h"
#include "vexform/core/precision.h"

namespace vexform::formats {
namespace {

class Writer : private Writing {
 public:
  explicit Writer(const Writing& writing) : Writing(writing) {
    const Description description = source.document().describe();
    input_ = narrow_ = description.positions;
    doubles_ = description.doubles;
    self_judged_ = description.judges_precision && !converts;
    if (self_judged_) input_ = narrow_ = {Scalar::kFloat64};
    if (!converts) return;
    if (description.read_as_doubles) input_ = {Scalar::kFloat64};
    const bool widens = make_target(side_files.output())->can.doubles;
    doubles_ = widens ? Doubles::kAllowed : Doubles::kNever;
    narrow_ = {input_.type == Scalar::kFloat32 || !widens ? Scalar::kFloat32 : Scalar::kFloat64};
  }

  Applied write() {
    if (options.precision == Precision::kKeep) return attempt(Widening::kNone, {});
    if (options.precision == Precision::kDouble) {
      if (doubles_ != Doubles::kNever) return in_double();
      throw_error(Cause::kBadArgument,
                  "--precision double: the output's format has no float64. Convert it to PLY or OBJ");
    }
    if (doubles_ != Doubles::kAllowed) return checked(attempt(Widening::kNone, {}), narrow_);
    if (narrow_.type == Scalar::kFloat64) return in_double();
    // A loss nearly always shows in the first block, so the narrow attempt stops as soon as it does.
    std::string reason;
    try {
      return attempt(Widening::kNone, [&](const TransformStats& so_far) {
        if (const auto loss = loss_in(narrow_, so_far)) throw Error(Cause::kPrecisionLost, *loss);
      });
    } catch (const Error& error) {
      const bool outgrown = error.cause() == Cause::kOverflow && is_integer(narrow_.type);
      if (error.cause() != Cause::kPrecisionLost && !outgrown) throw;
      reason = outgrown ? fmt::format("{} cannot hold the results", name_of(narrow_.type)) : error.what();
    }
    output.restart();
    Applied applied = in_double();
    if (!is_integer(narrow_.type)) {
      // Only the whole can say: later vertices may show that the input was coarser than it began.
      const auto loss = loss_in(narrow_, applied.report.tally);
      if (!loss) {
        output.restart();
        return attempt(Widening::kNone, {});
      }
      reason = *loss;
    }
    applied.notes.push_back(fmt::format("positions were widened to float64, because {}", reason));
    return applied;
  }

 private:
  [[nodiscard]] std::optional<std::string> loss_in(const Encoding& written, TransformStats tally) const {
    if (self_judged_) tally.fractional = 0;
    return describe_precision_loss(transform, input_, written, tally);
  }

  [[nodiscard]] Applied checked(Applied applied, const Encoding& written) const {
    if (const auto loss = loss_in(written, applied.report.tally))
      refuse_loss(*loss, written.type == Scalar::kFloat64 ? Doubles::kAllowed : doubles_);
    return applied;
  }

  Applied in_double() {
    const bool asked = options.precision == Precision::kDouble;
    const Widening why = asked ? Widening::kRequested : Widening::kNeeded;
    // Text that is declared as double has only more digits to gain.
    const bool as_it_is =
        narrow_.type == Scalar::kFloat64 && !(asked && source.document().describe().read_as_doubles);
    Applied applied = attempt(as_it_is ? Widening::kNone : why, {});
    applied.widened = narrow_.type != Scalar::kFloat64;
    return checked(std::move(applied), {Scalar::kFloat64});
  }

  void check_storable(const TransformStats& tally, bool widen) const {
    if (tally.no_image > 0) {
      throw_error(Cause::kBadData,
                  "some vertices have no image: they are behind the camera, or have w = 0. "
                  "A file cannot hold them, so pass --cull to drop them");
    }
    // Text is computed in double whatever type it declares, so the engine cannot see this.
    if (widen || narrow_.type != Scalar::kFloat32 || tally.bounds.empty()) return;
    if (std::max(-std::ranges::min(tally.bounds.min), std::ranges::max(tally.bounds.max)) >= kFloat32Limit) {
      throw_error(Cause::kOverflow, "the results overflow float32");
    }
  }

  // A server that dies can spoil the blocks that it shares, but the file still has them.
  Applied attempt(Widening widening, const std::function<void(const TransformStats&)>& watch) {
    for (int tries = 1;; ++tries) {
      try {
        return make_pass(widening, watch);
      } catch (const Unfinished& unfinished) {
        if (unfinished.in_doubt == 0 || tries == 3) throw Error(unfinished.reason);
      }
      output.restart();
    }
  }

  Applied make_pass(Widening widening, const std::function<void(const TransformStats&)>& watch) {
    Pass::Setup setup = source.setup(transform, "transforming");
    setup.output = &output;
    setup.side_files = &side_files;
    setup.widening = widening;
    setup.keeps_precision = options.precision == Precision::kKeep;
    setup.kept = kept;
    const bool widen = widening != Widening::kNone;
    setup.divide = options.divide;
    setup.arithmetic = options.arithmetic;
    setup.on_tally = [&](const TransformStats& so_far) {
      check_storable(so_far, widen);
      if (watch) watch(so_far);
    };
    if (converts) {
      const auto [report, notes] =
          convert(source, setup, *make_target(side_files.output()), widen ? Scalar::kFloat64 : narrow_.type);
      return {source.document().describe(), transform, report, widen, notes};
    }
    Pass pass(std::move(setup));
    source.document().walk(pass);
    return {source.document().describe(), transform, pass.report(), widen, pass.notes()};
  }

  Encoding input_;
  Encoding narrow_;  // Of the output's positions, unless they are widened.
  Doubles doubles_;
  bool self_judged_;
};

}  // namespace

Applied write_output(const Writing& writing) { return Writer(writing).write(); }

}  // namespace vexform::formats
