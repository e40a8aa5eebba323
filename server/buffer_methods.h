#pragma once

#include "vexform/server/handlers.h"

// What each RPC of BufferService does.

namespace vexform::server {

std::unique_ptr<Conversation> upload(const Caller& caller);
grpc::ByteBuffer get_buffer(const Caller& caller, const grpc::ByteBuffer& bytes);
grpc::ByteBuffer list_buffers(const Caller& caller, const grpc::ByteBuffer& bytes);
grpc::ByteBuffer release_buffer(const Caller& caller, const grpc::ByteBuffer& bytes);
grpc::ByteBuffer transform_buffer(const Caller& caller, const grpc::ByteBuffer& bytes,
                                  const std::stop_token& stop);
grpc::ByteBuffer measure_buffer(const Caller& caller, const grpc::ByteBuffer& bytes,
                                const std::stop_token& stop);
grpc::ByteBuffer cull(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop);
Feed download(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop);
Feed download_transformed(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop);
Feed find_inside(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop);
Feed draw(const Caller& caller, const grpc::ByteBuffer& bytes, const std::stop_token& stop);

}  // namespace vexform::server
