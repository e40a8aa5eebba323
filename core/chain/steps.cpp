#include "vexform/core/chain/steps.h"

namespace vexform {
namespace {

template <class Result, class Variant>
Result* pivot_of(Variant& value) {
  return std::visit(
      [](auto& step) -> Result* {
        if constexpr (requires { step.about; }) return &step.about;
        return nullptr;
      },
      value);
}

}  // namespace

std::string_view Step::name() const {
  return std::visit([](const auto& step) { return step.kName; }, value);
}

const Pivot* Step::pivot() const { return pivot_of<const Pivot>(value); }

Pivot* Step::pivot() { return pivot_of<Pivot>(value); }

bool Step::measures() const {
  if (const Pivot* about = pivot()) return std::holds_alternative<Middle>(*about);
  return std::holds_alternative<step::Center>(value) || std::holds_alternative<step::Fit>(value) ||
         std::holds_alternative<step::Ground>(value);
}

}  // namespace vexform
