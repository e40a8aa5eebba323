#include "vexform/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"
#include "vexform/proto/status.h"
#include "vexform/server/listening.h"
#include "vexform/server/methods.h"

namespace vexform::server {

using prometheus::Counter;

class Metrics::Collection final : public prometheus::Collectable {
 public:
  Collection(Budget& budget, Engines& engines) : budget_(budget), engines_(engines) {
    auto& durations = prometheus::BuildHistogram()
                          .Name("vexform_call_seconds")
                          .Help("From accepted to ended")
                          .Register(registry_);
    auto& points =
        counters("vexform_points_total", "Vertices transformed, measured, uploaded, culled or drawn");
    for (std::size_t method = 0; method <= methods().size(); ++method) {
      const prometheus::Labels labels = {{"method", std::string(name_of_method(method))}};
      const prometheus::Histogram::BucketBoundaries bounds = {1e-4, 1e-3, 0.01, 0.1, 1, 10, 100};
      by_method.push_back({&durations.Add(labels, bounds), &points.Add(labels)});
    }
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry now;
    const auto gauge = [&](const char* name, const char* help, std::uint64_t value) {
      prometheus::BuildGauge().Name(name).Help(help).Register(now).Add({}).Set(static_cast<double>(value));
    };
    const Budget::Load load = budget_.load();
    gauge("vexform_calls_queued", "Calls that wait for room", load.queued);
    gauge("vexform_calls_admitted", "Calls in progress", load.admitted);
    gauge("vexform_budget_bytes", "The memory budget", budget_.rationing().bytes);
    gauge("vexform_claimed_bytes", "Of the budget, by the calls in progress", load.claimed_bytes);
    gauge("vexform_heap_bytes", "The heap in use, besides resident buffers", load.get_heap_bytes);
    gauge("vexform_resident_bytes", "In resident buffers", engines_.store().bytes_in_use());
    gauge("vexform_resident_buffers", "Resident buffers", engines_.store().buffers());
    gauge("vexform_shared_bytes", "In regions that clients share", engines_.regions().bytes());
    gauge("process_resident_memory_bytes", "Resident memory size in bytes", resident_memory());
    std::vector<prometheus::MetricFamily> all = registry_.Collect();
    std::ranges::move(now.Collect(), std::back_inserter(all));
    return all;
  }

 private:
  prometheus::Family<Counter>& counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
  }

  std::vector<Counter*> counters(const char* name, const char* help, const char* label,
                                 const std::vector<std::string>& values) {
    std::vector<Counter*> made;
    for (const std::string& value : values) made.push_back(&counters(name, help).Add({{label, value}}));
    return made;
  }

  static std::vector<std::string> stage_names() {
    std::vector<std::string> names;
    for (const auto& [name, stage] : kStages) names.emplace_back(name);
    names.emplace_back("queue");
    return names;
  }

  Budget& budget_;
  Engines& engines_;
  prometheus::Registry registry_;

 public:
  struct OfMethod {
    prometheus::Histogram* seconds;
    Counter* points;
  };

  std::vector<OfMethod> by_method;
  prometheus::Family<Counter>& calls = counters("vexform_calls_total", "Calls that have ended");
  std::vector<Counter*> bytes =
      counters("vexform_bytes_total", "Of messages", "direction", {"received", "sent"});
  std::vector<Counter*> stages = counters(
      "vexform_stage_seconds_total", "Added over calls and chunks; stages overlap", "stage", stage_names());
  std::vector<Counter*> dismissals =
      counters("vexform_dismissals_total", "Calls that were ended to keep to the limits", "reason",
               {"queue_full", "queue_slow", "stalled", "memory"});
};

struct Metrics::Exposure : prometheus::Exposer {
  using Exposer::Exposer;
};

Metrics::Metrics(const std::string& address, Budget& budget, Engines& engines)
    : collection_(std::make_shared<Collection>(budget, engines)) {
  try {
    exposure_ = std::make_unique<Exposure>(address);
  } catch (const std::runtime_error&) {
    fail_to_listen(address);
  }
  exposure_->RegisterCollectable(collection_);
  address_ = bound_address(address, exposure_->GetListeningPorts().front());
}

Metrics::~Metrics() = default;

void Metrics::count_work(std::size_t method, std::uint64_t points, const Stages& seconds) {
  collection_->by_method[method].points->Increment(static_cast<double>(points));
  for (std::size_t stage = 0; stage < kStages.size(); ++stage)
    collection_->stages[stage]->Increment(seconds.*kStages[stage].second);
}

void Metrics::count_bytes(std::uint64_t received, std::uint64_t sent) {
  collection_->bytes[0]->Increment(static_cast<double>(received));
  collection_->bytes[1]->Increment(static_cast<double>(sent));
}

void Metrics::count_dismissal(Budget::Reason reason) {
  collection_->dismissals[static_cast<std::size_t>(reason)]->Increment();
}

void Metrics::count_call(std::size_t method, grpc::StatusCode code, double seconds, double queued_seconds) {
  collection_->calls
      .Add({{"method", std::string(name_of_method(method))}, {"code", std::string(wire::name_of(code))}})
      .Increment();
  collection_->by_method[method].seconds->Observe(seconds);
  collection_->stages.back()->Increment(queued_seconds);
}

}  // namespace vexform::server
