#include "vexform/client/bench/chart.h"

#include <fmt/core.h>

#include <cmath>

#include "vexform/core/string_utils.h"

namespace vexform::bench {
namespace {

constexpr int kWidth = 980;
constexpr int kLeft = 340;
constexpr int kRight = 730;
constexpr int kTop = 76;
constexpr int kRow = 24;
constexpr std::string_view kOurs = R"(r="5" fill="#1664b0")";
constexpr std::string_view kLimit = R"(r="6.5" fill="none" stroke="#c2570c" stroke-width="2")";

// Bytes beyond ASCII need not be UTF-8, which XML insists on.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const unsigned char c : replace_control_characters(text)) {
    if (c == '&' || c == '<' || c == '>') {
      safe += fmt::format("&#{};", c);
    } else {
      safe += c < 0x80 ? static_cast<char>(c) : '?';
    }
  }
  return safe;
}

std::string label(double x, int y, std::string_view text, std::string_view anchor = "start") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n", x, y + 4, anchor,
                     escaped(text));
}

std::string line(double x1, int y1, double x2, int y2) {
  return fmt::format("<path d=\"M{:.1f} {}L{:.1f} {}\" stroke=\"#ddd\"/>\n", x1, y1, x2, y2);
}

std::string dot(double x, int y, std::string_view style) {
  return fmt::format("<circle cx=\"{:.1f}\" cy=\"{}\" {}/>\n", x, y, style);
}

// Whole decades of millions of points a second.
struct Axis {
  explicit Axis(std::span<const Outcome> outcomes) {
    for (const Outcome& outcome : outcomes) {
      include(outcome.points_per_second);
      if (!outcome.limit.empty()) include(outcome.limit_points_per_second);
    }
  }

  void include(double rate) {
    const auto decade = static_cast<int>(std::floor(std::log10(rate / 1e6)));
    first = std::min(first, decade);
    last = std::max(last, decade + 1);
  }

  [[nodiscard]] double x_of(double rate) const {
    return kLeft + ((std::log10(rate / 1e6) - first) / (last - first) * (kRight - kLeft));
  }

  int first = std::numeric_limits<int>::max();
  int last = std::numeric_limits<int>::min();
};

std::string row(const Axis& axis, const Outcome& outcome, int y) {
  const Trial& trial = outcome.trial;
  std::string svg =
      label(kLeft - 14, y,
            fmt::format("{}, {}, {}, {} points{}", name_of(outcome.backend), trial.layout->name,
                        kResidenceNames[static_cast<std::size_t>(trial.residence)], trial.points,
                        trial.callers > 1 ? fmt::format(", {} callers", trial.callers) : ""),
            "end");
  svg += line(kLeft, y, kRight, y) + dot(axis.x_of(outcome.points_per_second), y, kOurs);
  std::string figures = fmt::format("{:.4g}", outcome.points_per_second / 1e6);
  if (!outcome.limit.empty()) {
    svg += dot(axis.x_of(outcome.limit_points_per_second), y, kLimit);
    figures += fmt::format(": {:.1f}% of {}",
                           100 * outcome.points_per_second / outcome.limit_points_per_second, outcome.limit);
  }
  return svg + label(kRight + 14, y, figures);
}

}  // namespace

std::string chart_of(std::string_view title, std::span<const Outcome> outcomes) {
  const Axis axis(outcomes);
  const int bottom = kTop + (kRow * static_cast<int>(outcomes.size()));
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="13">)"
      "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
      kWidth, bottom + 44);
  svg += "<g font-weight=\"bold\">" + label(kWidth / 2.0, 20, title, "middle") + "</g>\n";
  svg += dot(kLeft, 46, kOurs) + label(kLeft + 12, 46, "vexform");
  svg += dot(kLeft + 100, 46, kLimit) + label(kLeft + 112, 46, "its limit, measured in the same run");
  for (int decade = axis.first; decade <= axis.last; ++decade) {
    const double millions = std::pow(10.0, decade);
    const double x = axis.x_of(millions * 1e6);
    svg += line(x, kTop - (kRow / 2), x, bottom - (kRow / 2)) +
           label(x, bottom, fmt::format("{:g}", millions), "middle");
  }
  svg += label((kLeft + kRight) / 2.0, bottom + 22, "millions of points a second", "middle");
  for (int y = kTop; const Outcome& outcome : outcomes) svg += row(axis, outcome, std::exchange(y, y + kRow));
  return svg + "</svg>\n";
}

}  // namespace vexform::bench
