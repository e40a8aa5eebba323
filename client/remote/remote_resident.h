#pragma once

#include "vexform/client/remote/connection.h"
#include "vexform/core/record_packer.h"

// Buffers on a server, through BufferService. Each stays with its server, whose connection must outlive it.

namespace vexform::remote {

/// One try, which may be interrupted.
std::unique_ptr<Resident> upload(Connection& connection, const RecordPacker& packer, const Chunk& chunk,
                                 std::span<const Triangle> triangles, const std::stop_token& stop);

/// From whichever server has it.
std::unique_ptr<Resident> adopt(Replicas& replicas, const std::string& handle, const std::stop_token& stop);

/// Of the servers that answer.
std::vector<BufferInfo> list(Replicas& replicas, const std::string& owner, const std::stop_token& stop);

}  // namespace vexform::remote
