#include "vexform/client/cli/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

namespace vexform::cli {

void ProgressBar::show(std::string_view stage, double share) {
  constexpr std::size_t kWidth = 30;
  const double seconds = stopwatch_.seconds();
  if (seconds < next_draw_) return;
  next_draw_ = seconds + 0.1;
  share = std::clamp(share, 0.0, 1.0);
  std::cerr << fmt::format("\r{:<12} [{:<{}}] {:3.0f}%  {:.1f} s", stage,
                           std::string(static_cast<std::size_t>(share * kWidth), '='), kWidth, 100 * share,
                           seconds);
  drawn_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(drawn_, false)) std::cerr << "\r\033[K";
}

}  // namespace vexform::cli
