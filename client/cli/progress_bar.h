#pragma once

#include <string_view>

#include "vexform/core/job.h"

namespace vexform::cli {

/// One line on stderr, which appears only once the work has taken long enough to wonder about.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(std::string_view stage, double share);
  void clear();

 private:
  Stopwatch stopwatch_;
  double next_draw_ = 0.3;
  bool drawn_ = false;
};

}  // namespace vexform::cli
