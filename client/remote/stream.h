#pragma once

#include "vexform/client/remote/carrier.h"

namespace vexform::remote {

/// Every output is named, so the server leaves the judging of precision to this end.
void write_task(const Transform& transform, const Layout& records, const RemoteOptions& remote,
                v1::Task* task);

/// One TransformStream, which carries a job's records from some number on. An output is written only when a
/// whole reply has come for it. One thread at a time may send or end the input, while any others wait.
class Stream {
 public:
  /// What it refers to must outlive the stream.
  struct Task {
    const RemoteOptions& remote;
    const Transform& transform;
    const Layout& layout;
    Options options;
    std::stop_token stop;

    /// Fills `message` for records that are sent in the layout `records`.
    void write(const Layout& records, v1::Task* message) const;
  };

  Stream(std::shared_ptr<Link> link, const Task& task, std::uint64_t first_record);

  /// The number of the next record to go, and to come back.
  [[nodiscard]] std::uint64_t sent() const { return sent_; }
  [[nodiscard]] std::uint64_t received() const { return received_; }

  /// Sends the next records, as the window allows. What becomes of them is added to `report`.
  void send(const Chunk& chunk, const std::shared_ptr<Report>& report);

  /// Waits for the records before that number.
  void wait_for(std::uint64_t end);

  void end_input();

  /// Returns what no chunk's report has told.
  Report finish();

  void cancel() { exchange_.cancel(); }

  /// Once it has broken: how many records, from `received`, cover all whose inputs the server may have
  /// spoilt.
  std::uint64_t records_in_doubt();

 private:
  // A piece that was sent and is not back yet.
  struct Awaited {
    Shipment shipment;
    std::shared_ptr<Report> report;
    std::size_t weight;            // Against the window.
    std::uint64_t landed_by_then;  // What had come back when it was sent.
    Stopwatch since;
  };

  Carrier& carrier(const Chunk& first);
  void probe(Shipment first, const std::shared_ptr<Report>& report);
  void ship(const Shipment& shipment, const std::shared_ptr<Report>& report);
  void receive(const grpc::ByteBuffer& bytes);
  Awaited claim(std::uint64_t first_record, std::uint64_t count);

  std::shared_ptr<Link> link_;
  Task task_;
  std::unique_ptr<Carrier> carrier_;
  v1::TransformStreamRequest next_;
  std::uint64_t sent_;
  std::atomic<std::uint64_t> received_;
  std::uint64_t launched_ = 0;  // Weights.
  std::atomic<std::uint64_t> landed_ = 0;
  std::mutex awaited_mutex_;
  std::deque<Awaited> awaited_;
  Report summary_;
  Exchange exchange_;
};

}  // namespace vexform::remote
