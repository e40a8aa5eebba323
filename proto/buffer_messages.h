#pragma once

#include "vexform/core/resident/resident_buffer.h"
#include "vexform/v1/buffer_service.pb.h"

// Resident buffers and the work on them, to and from their messages. Errors name the field.

namespace vexform::wire {

using Parts = google::protobuf::RepeatedPtrField<v1::Part>;

void to_wire(const BufferInfo& info, v1::BufferInfo* out);
BufferInfo from_wire(const v1::BufferInfo& message);

void to_wire(const Range& range, v1::Range* out);
Range from_wire(const v1::Range& message);

void to_wire(const Batch& batch, Parts* out);
Batch from_wire(const Parts& parts);

void to_wire(const Batch& batch, const BatchOptions& options, v1::Batch* out);
BatchOptions options_of(const v1::Batch& message);

void to_wire(const Region& region, v1::Region* out);
Region from_wire(const v1::Region& message);

/// All but the handle.
void to_wire(const std::vector<TransformOrChain>& cameras, const Canvas& canvas, v1::DrawRequest* out);
std::vector<TransformOrChain> cameras_of(const v1::DrawRequest& message);

/// With no spans.
Canvas canvas_of(const v1::DrawRequest& message);

}  // namespace vexform::wire
