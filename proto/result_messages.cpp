#include "vexform/proto/result_messages.h"

#include <algorithm>

#include "vexform/proto/fields.h"

namespace vexform::wire {
namespace {

void write(const Bounds& bounds, v1::Bounds* out) {
  to_wire(bounds.min, out->mutable_min());
  to_wire(bounds.max, out->mutable_max());
}

Bounds read(const v1::Bounds& message) {
  return message.has_min() ? Bounds{from_wire(message.min()), from_wire(message.max())} : Bounds{};
}

}  // namespace

void to_wire(const Report& report, v1::Report* out) {
  const TransformStats& tally = report.tally;
  out->set_records(tally.records);
  out->set_non_finite(tally.non_finite);
  out->set_no_image(tally.no_image);
  out->set_fractional(tally.fractional);
  if (!tally.bounds.empty()) {
    write(tally.input_bounds, out->mutable_input_bounds());
    write(tally.bounds, out->mutable_bounds());
  }
  out->set_backend(static_cast<v1::Backend>(report.backend));
  out->set_verified(report.verified);
  v1::Stages* seconds = out->mutable_seconds();
  seconds->set_compose(report.seconds.compose);
  seconds->set_upload(report.seconds.upload);
  seconds->set_compute(report.seconds.compute);
  seconds->set_download(report.seconds.download);
  seconds->set_verify(report.seconds.verify);
}

Report from_wire(const v1::Report& message) {
  const v1::Stages& seconds = message.seconds();
  return {.tally = {.records = message.records(),
                    .non_finite = message.non_finite(),
                    .no_image = message.no_image(),
                    .fractional = message.fractional(),
                    .input_bounds = read(message.input_bounds()),
                    .bounds = read(message.bounds())},
          .backend = from_wire(message.backend()),
          .verified = message.verified(),
          .seconds = {seconds.compose(), seconds.upload(), seconds.compute(), seconds.download(),
                      seconds.verify()}};
}

void to_wire(const Measurement& measurement, Centroid centroid, v1::Measurement* out) {
  out->set_backend(static_cast<v1::Backend>(measurement.backend));
  out->set_points(measurement.points);
  out->set_non_finite(measurement.non_finite);
  out->set_no_image(measurement.no_image);
  if (measurement.points == 0) return;
  write(measurement.bounds, out->mutable_bounds());
  out->set_radius(measurement.radius());
  out->set_radius_squared(measurement.radius_squared);
  if (centroid == Centroid::kSkip) return;
  to_wire(measurement.centroid(), out->mutable_centroid());
  for (const ExactSum& sum : measurement.sums) {
    const ExactSum::Limbs limbs = sum.limbs();
    out->mutable_exact_sums()->Add(limbs.begin(), limbs.end());
  }
}

Measurement from_wire(const v1::Measurement& message) {
  Measurement measurement{{message.points(), message.non_finite(), message.no_image(), read(message.bounds()),
                           message.radius_squared()}};
  measurement.backend = from_wire(message.backend());
  if (message.exact_sums_size() == 0) return measurement;
  check_count(message.exact_sums_size(), 3 * ExactSum::kLimbs, "exact_sums");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    ExactSum::Limbs limbs;
    std::copy_n(message.exact_sums().data() + (axis * limbs.size()), limbs.size(), limbs.begin());
    measurement.sums[axis] = ExactSum(limbs);
  }
  return measurement;
}

void to_wire(const Capabilities& capabilities, v1::GetServerInfoResponse* out) {
  out->set_version(capabilities.version);
  for (const BackendStatus& status : capabilities.backends) {
    v1::BackendInfo* info = out->add_backends();
    info->set_backend(static_cast<v1::Backend>(status.backend));
    info->set_available(status.available);
    info->set_detail(status.detail);
  }
  out->set_default_backend(static_cast<v1::Backend>(capabilities.default_backend));
  for (const auto& [name, value] : capabilities.limits) {
    v1::Limits::GetReflection()->SetUInt64(out->mutable_limits(),
                                           v1::Limits::descriptor()->FindFieldByName(name), value);
  }
}

Capabilities from_wire(const v1::GetServerInfoResponse& message) {
  Capabilities capabilities{.version = message.version(),
                            .default_backend = from_wire(message.default_backend())};
  for (const v1::BackendInfo& info : message.backends()) {
    capabilities.backends.push_back({from_wire(info.backend()), info.available(), info.detail()});
  }
  for (int i = 0; i < v1::Limits::descriptor()->field_count(); ++i) {
    const auto* field = v1::Limits::descriptor()->field(i);
    capabilities.limits.emplace_back(field->name(),
                                     v1::Limits::GetReflection()->GetUInt64(message.limits(), field));
  }
  return capabilities;
}

Backend from_wire(v1::Backend backend) {
  if (!v1::Backend_IsValid(backend)) throw_error(Cause::kBadArgument, "backend: unknown value");
  return static_cast<Backend>(backend);
}

v1::Arithmetic to_wire(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::kFloat32 ? v1::ARITHMETIC_FLOAT32 : v1::ARITHMETIC_UNSPECIFIED;
}

Arithmetic from_wire(v1::Arithmetic arithmetic) {
  if (arithmetic == v1::ARITHMETIC_UNSPECIFIED) return Arithmetic::kFloat64;
  return enum_from_wire(arithmetic, Arithmetic::kFloat32, "arithmetic");
}

}  // namespace vexform::wire
