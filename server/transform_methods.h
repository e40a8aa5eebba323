#pragma once

#include "vexform/server/handlers.h"

// What each RPC of TransformService does.

namespace vexform::server {

grpc::ByteBuffer compose(const Caller& caller, const grpc::ByteBuffer& request);
grpc::ByteBuffer transform(const Caller& caller, const grpc::ByteBuffer& request);
grpc::ByteBuffer measure(const Caller& caller, const grpc::ByteBuffer& request);
grpc::ByteBuffer describe_server(const Caller& caller, const grpc::ByteBuffer& request);
std::unique_ptr<Conversation> transform_stream(const Caller& caller);
std::unique_ptr<Conversation> measure_stream(const Caller& caller);

}  // namespace vexform::server
