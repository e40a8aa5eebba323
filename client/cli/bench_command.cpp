#include <nlohmann/json.hpp>

#include <deque>

#include "vexform/client/bench/chart.h"
#include "vexform/client/cli/commands.h"
#include "vexform/client/cli/wording.h"
#include "vexform/client/formats/json.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"

namespace vexform::cli {
namespace {

using bench::Outcome;
using bench::Residence;

std::string_view name_of(Residence residence) {
  return bench::kResidenceNames[static_cast<std::size_t>(residence)];
}

std::string duration(double seconds) {
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                              : fmt::format("{:.3g} us", seconds * 1e6);
}

Json json_of(const Outcome& outcome) {
  Json json = {{"backend", name_of(outcome.backend)},
               {"layout", outcome.trial.layout->name},
               {"arithmetic", kArithmeticNames[std::to_underlying(select_arithmetic(
                                  outcome.trial.arithmetic, outcome.trial.layout->layout))]},
               {"memory", name_of(outcome.trial.residence)},
               {"points", outcome.trial.points},
               {"concurrency", outcome.trial.callers},
               {"calls", outcome.calls},
               {"points_per_second", outcome.points_per_second},
               {"gigabytes_per_second", outcome.gigabytes_per_second(outcome.points_per_second)}};
  for (std::size_t i = 0; i < outcome.latencies.size(); ++i)
    json["latency_seconds"][fmt::format("p{}", bench::kPercentiles[i])] = outcome.latencies[i];
  json["stage_seconds"] = formats::json_of(outcome.stages);
  json["limit"] =
      outcome.limit.empty()
          ? Json()
          : Json{{"name", outcome.limit},
                 {"points_per_second", outcome.limit_points_per_second},
                 {"gigabytes_per_second", outcome.gigabytes_per_second(outcome.limit_points_per_second)},
                 {"share", outcome.points_per_second / outcome.limit_points_per_second}};
  return json;
}

using Cells = std::vector<std::string>;

// Stages that took no time in any row are left out.
std::vector<Cells> cells_of(std::span<const Outcome> outcomes) {
  std::vector<Cells> rows = {{"backend", "layout", "memory", "points", "callers", "M points/s", "GB/s",
                              "limit", "its GB/s", "share"}};
  for (const int percent : bench::kPercentiles) rows[0].push_back(fmt::format("p{}", percent));
  for (const Outcome& outcome : outcomes) {
    const bench::Trial& trial = outcome.trial;
    const double rate = outcome.points_per_second;
    const double limit = outcome.limit_points_per_second;
    Cells& row = rows.emplace_back(Cells{
        std::string(name_of(outcome.backend)), std::string(trial.layout->name),
        std::string(name_of(trial.residence)), std::to_string(trial.points), std::to_string(trial.callers),
        fmt::format("{:.1f}", rate / 1e6), fmt::format("{:.2f}", outcome.gigabytes_per_second(rate))});
    if (!outcome.limit.empty()) {
      row.insert(row.end(),
                 {std::string(outcome.limit), fmt::format("{:.2f}", outcome.gigabytes_per_second(limit)),
                  fmt::format("{:.1f}%", 100 * rate / limit)});
    }
    row.resize(rows[0].size() - outcome.latencies.size(), "-");
    std::ranges::transform(outcome.latencies, std::back_inserter(row), duration);
  }
  for (const auto& [name, member] : kStages) {
    const auto seconds = [stage = member](const Outcome& outcome) { return outcome.stages.*stage; };
    if (std::ranges::none_of(outcomes, seconds)) continue;
    rows[0].emplace_back(name);
    for (std::size_t i = 0; i < outcomes.size(); ++i) rows[i + 1].push_back(duration(seconds(outcomes[i])));
  }
  return rows;
}

std::string table_of(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:>{}}", row[i], widths[i] + (i > 0 ? 2 : 0));
    text += '\n';
  }
  return text;
}

std::vector<Residence> residences_of(const bench::Subject& subject, const BenchArguments& arguments) {
  for (const Residence residence : arguments.residences) {
    if (subject.offers(residence)) continue;
    throw_error(Cause::kUnavailable, "--memory {} needs {}", name_of(residence),
                residence == Residence::kPinned ? "the embedded cuda backend"
                                                : "a server on a unix socket that shares memory");
  }
  if (!arguments.residences.empty()) return arguments.residences;
  std::vector<Residence> usual = {Residence::kHost, Residence::kPinned, Residence::kShared};
  std::erase_if(usual, [&](Residence residence) { return !subject.offers(residence); });
  return usual;
}

using Plan = std::vector<std::pair<bench::Subject, bench::Trial>>;

void add_trials(const bench::Subject& subject, const BenchArguments& arguments, Plan& plan) {
  const std::vector<Residence> residences = residences_of(subject, arguments);
  for (const std::size_t layout : arguments.layouts) {
    for (const Residence residence : residences) {
      for (const std::uint64_t points : arguments.points) {
        for (const std::size_t callers : arguments.concurrency) {
          plan.emplace_back(subject, bench::Trial{&bench::named_layouts()[layout], residence, points, callers,
                                                  arguments.arithmetic})
              .second.check_size();
        }
      }
    }
  }
}

}  // namespace

void benchmark(Session& session, const BenchArguments& arguments) {
  std::optional<formats::OutputFile> chart;
  if (arguments.chart) chart.emplace(*arguments.chart, arguments.existing);
  formats::FileOptions hooks;
  session.attach(hooks);

  std::deque<Session> sessions;
  Plan plan;
  SharedOptions options = session.options();
  for (const Backend backend :
       arguments.backends.empty() ? std::vector{options.backend} : arguments.backends) {
    options.backend = backend;
    Session& one = sessions.emplace_back(options, hooks.stop);
    add_trials({one.engine(), one.server(), options.server}, arguments, plan);
  }

  std::vector<Outcome> outcomes;
  Json json = {{"version", version()}, {"server", options.server.empty() ? Json() : Json(options.server)}};
  for (const auto& [subject, trial] : plan) {
    if (hooks.on_progress)
      hooks.on_progress("timing", static_cast<double>(outcomes.size()) / static_cast<double>(plan.size()));
    json["results"].push_back(
        json_of(outcomes.emplace_back(run_trial(subject, trial, arguments.seconds, hooks.stop))));
  }
  const std::string title = fmt::format(
      "vexform {}, {}", version(),
      options.server.empty() ? "embedded" : "to the server at " + replace_control_characters(options.server));
  if (chart) {
    const std::string svg = chart_of(title, outcomes);
    chart->write(0, std::as_bytes(std::span(svg)));
    chart->commit();
  }
  session.print(json,
                fmt::format("{}\n{}The results match the reference engine's. GB/s counts the records once.\n",
                            title, table_of(cells_of(outcomes))));
}

}  // namespace vexform::cli
