#pragma once

#include "vexform/core/backend.h"
#include "vexform/core/job.h"
#include "vexform/core/measurement.h"
#include "vexform/v1/transform_service.pb.h"

namespace vexform::wire {

void to_wire(const Report& report, v1::Report* out);
Report from_wire(const v1::Report& message);

void to_wire(const Measurement& measurement, Centroid centroid, v1::Measurement* out);
Measurement from_wire(const v1::Measurement& message);

void to_wire(const Capabilities& capabilities, v1::GetServerInfoResponse* out);
Capabilities from_wire(const v1::GetServerInfoResponse& message);

/// BACKEND_UNSPECIFIED is kAuto. Throws Cause::kBadArgument for an unknown value.
Backend from_wire(v1::Backend backend);

/// kFloat64 is ARITHMETIC_UNSPECIFIED, which takes no bytes on the wire.
v1::Arithmetic to_wire(Arithmetic arithmetic);

/// Throws Cause::kBadArgument for an unknown value.
Arithmetic from_wire(v1::Arithmetic arithmetic);

}  // namespace vexform::wire
