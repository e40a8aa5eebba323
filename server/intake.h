#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vexform/kernels/verifying_engine.h"
#include "vexform/proto/envelope.h"
#include "vexform/server/engines.h"
#include "vexform/v1/transform_service.pb.h"

namespace vexform::server {

/// Whole records that one request completed, where they lie.
struct Piece {
  /// Records that lie together. Only those in shared memory have an output yet.
  struct Run {
    std::uint64_t first;  ///< Within the piece.
    Chunk chunk;
  };

  std::uint64_t first_record = 0;
  std::uint64_t count = 0;
  std::vector<Run> runs;

  /// The records that were split between slices or requests, put together, and where each belongs.
  std::vector<std::byte> mended;
  std::vector<std::uint64_t> mended_numbers;

  /// If the records were copied, into one run.
  BufferPool::Lease gathered;

  /// Or the slices, or the regions of the input and the output.
  std::array<std::shared_ptr<const void>, 2> keepers;
};

/// A Task that has been checked, and the cutting of its bytes into pieces.
class Intake {
 public:
  /// Throws with the name of the field that is wrong.
  Intake(Engines& engines, const v1::Task& task);

  /// Checks the `offset` of the request that is about to be cut.
  void follow(std::uint64_t offset);

  /// The records that a request completes, from its `data` or its `shared`.
  template <class Request>
  std::vector<Piece> cut(const Request& request, wire::Payload data) {
    if (!request.has_shared()) return cut(std::move(data));
    check_alone(data);
    std::vector<Piece> pieces;
    if (Piece piece = locate(request.shared()); piece.count > 0) pieces.push_back(std::move(piece));
    return pieces;
  }

  /// Throws if the bytes so far end inside a record.
  void check_complete() const;

  /// Composes the chain, resolving its measuring steps on `whole` if that is given.
  Transform compose(const v1::Chain& chain, const std::vector<Piece>* whole = nullptr);

  Measurement measure(const Transform& transform, std::span<const Piece> pieces, Centroid centroid);

  [[nodiscard]] Engine& engine() { return verifier_ ? static_cast<Engine&>(*verifier_) : *entry_.engine; }
  [[nodiscard]] BufferPool& buffers() { return entry_.buffers; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Centroid centroid() const { return centroid_; }

 private:
  std::vector<Piece> cut(wire::Payload data);
  Piece begin_piece(std::uint64_t count);
  void gather(wire::Payload& data, Piece& piece);
  void trace(wire::Payload& data, Piece& piece);

  void check_alone(const wire::Payload& data) const;
  Piece locate(const v1::SharedSpan& input, std::string_view field = "shared");
  Piece locate(const v1::SharedRecords& records);

  Layout layout_;
  Options options_;
  Centroid centroid_;
  Engines::Entry& entry_;
  Regions& regions_;
  std::optional<VerifyingEngine> verifier_;
  std::uint64_t next_record_ = 0;
  std::vector<std::byte> partial_;  // The start of a record that the last request split.
  bool started_ = false;
};

}  // namespace vexform::server
