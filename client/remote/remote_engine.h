#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "vexform/core/backend.h"
#include "vexform/core/credentials.h"
#include "vexform/core/engine.h"
#include "vexform/core/partial_transform_error.h"

namespace vexform {

namespace remote {
class Replicas;
}

struct RemoteOptions {
  /// kAuto leaves the choice to the server.
  Backend backend = Backend::kAuto;

  /// Asks the server to check its results against its reference engine. To check the bytes that
  /// arrive as well, or work on resident buffers, wrap this engine in a VerifyingEngine.
  std::optional<Coverage> verify;

  /// Ends every call, present and future, with Cause::kCancelled.
  std::stop_token stop;

  /// A secret that marks this engine's resident buffers, so that `residents` finds them, in a later
  /// process too. By default it is random.
  std::string owner;

  /// Over a unix socket, pass records through memory that the server maps too, if it agrees.
  bool share_memory = true;

  /// Over TCP, use TLS, and check the server's certificate and name. A unix socket needs none, and uses none.
  std::optional<TlsFiles> tls;

  /// A bearer token. Without TLS, it may go only to loopback or a unix socket.
  std::string token;

  /// How long to keep trying once no server answers, if one ever has. With 0, each address is tried once.
  std::chrono::duration<double> patience{5};

  /// The same while the servers answer that they are busy.
  std::chrono::duration<double> busy_patience{120};
};

/// The addresses in a list that is parted by commas. One of gRPC's own lists, such as ipv4:A,B, stays whole.
std::vector<std::string> split_addresses(std::string_view list);

/// An Engine that a vexform-server runs. Host memory only.
///
/// Records in one array are sent from the caller's memory, or left there if the server shares it. Where
/// that is faster, only the attributes travel. A call that breaks is taken up again, by any server. If none
/// answers, it throws Cause::kUnavailable and names the addresses; a transform throws that as Unfinished.
class RemoteEngine final : public Engine {
 public:
  /// Below this, memory is not worth sharing.
  static constexpr std::size_t kLeastSharedBytes = 32 << 10;

  /// An address is host:port or unix:PATH, and there may be several, parted by commas. It connects when first
  /// used.
  explicit RemoteEngine(std::string_view addresses, RemoteOptions options = {});
  ~RemoteEngine() override;

  /// Has the server compose a chain that has no measuring steps.
  Transform compose(const Chain& chain, const ExecutionContext& context = {});

  Capabilities capabilities(const ExecutionContext& context = {});

  std::unique_ptr<Resident> adopt(const std::string& handle, const ExecutionContext& context = {}) override;
  std::vector<BufferInfo> residents(const ExecutionContext& context = {}) override;
  [[nodiscard]] ChunkingHint pace() const override;

  /// Memory that the server maps too, if there is just one and it can, and otherwise ordinary memory.
  Buffer allocate(std::size_t size, const ExecutionContext& context = {}) override;

  /// Whether the server maps this buffer. One that has restarted does not, and is sent its bytes.
  bool shares(const Buffer& buffer);

 private:
  std::unique_ptr<Resident> create_resident_buffer(const RecordPacker& packer, const Chunk& chunk,
                                                   std::span<const Triangle> triangles, Ownership ownership,
                                                   const ExecutionContext& context) override;
  std::unique_ptr<Job> open_job(const Transform& transform, const Layout& layout, const Options& options,
                                const ExecutionContext& context) override;
  Report transform_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                         const Options& options, const ExecutionContext& context) override;
  Measurement measure_chunk(const Transform& transform, const Layout& layout, const Chunk& chunk,
                            Centroid centroid, const ExecutionContext& context) override;

  RemoteOptions options_;
  std::unique_ptr<remote::Replicas> replicas_;
};

/// For a program's `main`: keep_large_blocks(), and turning off Abseil's search for deadlocks, which in
/// Debian's build adds a tenth to a small call. Both hold for the whole process.
void tune_process_for_calls();

}  // namespace vexform
