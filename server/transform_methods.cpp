#include "vexform/server/transform_methods.h"

#include "vexform/core/error.h"
#include "vexform/kernels/backends.h"
#include "vexform/proto/chain_messages.h"
#include "vexform/proto/result_messages.h"
#include "vexform/server/transforming.h"

namespace vexform::server {
namespace {

// A chain, and how long it took to compose.
struct Composed {
  Transform transform;
  double seconds = 0;
};

void summarise(const Intake& intake, const Composed& composed, Report report, v1::Summary* summary) {
  report.seconds.compose = composed.seconds;
  wire::to_wire(composed.transform, summary->mutable_chain());
  wire::to_wire(report, summary->mutable_report());
  summary->set_output_stride(intake.layout().output_bytes());
}

// Pieces being measured.
class Measuring {
 public:
  Measuring(Intake& intake, const Transform& transform) : intake_(intake), transform_(transform) {}

  void submit(const std::vector<Piece>& pieces) {
    const Stopwatch stopwatch;
    total_.merge(intake_.measure(transform_, pieces, intake_.centroid()));
    compute_seconds_ += stopwatch.seconds();
  }

  void summarise(double compose_seconds, const Caller& caller, v1::Measurement* measurement) const {
    caller.count(total_.points + total_.non_finite + total_.no_image, {.compute = compute_seconds_});
    wire::to_wire(total_, intake_.centroid(), measurement);
    wire::to_wire(transform_, measurement->mutable_chain());
    measurement->mutable_seconds()->set_compose(compose_seconds);
    measurement->mutable_seconds()->set_compute(compute_seconds_);
  }

 private:
  Intake& intake_;
  Transform transform_;
  double compute_seconds_ = 0;
  Measurement total_;
};

// Reads a stream's task from its first request, and gives the records of each to a Work.
template <class Request, class Work>
class StreamOf : public Conversation {
 public:
  explicit StreamOf(const Caller& caller) : caller_(caller) {}

  void receive(const grpc::ByteBuffer& bytes) final {
    const Stopwatch stopwatch;
    Request request;
    wire::Payload data = wire::unseal(bytes, request);
    if (request.has_task() == (work_ != nullptr)) throw_error(Cause::kBadArgument, kNeedsTask);
    if (!work_) {
      intake_ = std::make_unique<Intake>(caller_.engines, request.task());
      composed_ = {intake_->compose(request.task().chain()), stopwatch.seconds()};
      work_ = std::make_unique<Work>(*intake_, composed_.transform);
      caller_.count(0, {.compose = composed_.seconds});
    }
    if (request.has_offset()) intake_->follow(request.offset());
    work_->submit(intake_->cut(request, std::move(data)));
  }

 protected:
  /// Null until the first request.
  [[nodiscard]] Work* work() const { return work_.get(); }

  /// Throws unless the requests so far make a whole stream.
  Work& completed_work() {
    if (!work_) throw_error(Cause::kBadArgument, kNeedsTask);
    intake_->check_complete();
    return *work_;
  }

  const Caller& caller_;
  std::unique_ptr<Intake> intake_;
  Composed composed_;

 private:
  static constexpr const char* kNeedsTask = "task: the first message must have it, and no other";

  std::unique_ptr<Work> work_;
};

class TransformStream final : public StreamOf<v1::TransformStreamRequest, Transforming> {
 public:
  using StreamOf::StreamOf;

  [[nodiscard]] std::size_t backlog() const override { return work() != nullptr ? work()->pending() : 0; }

  grpc::ByteBuffer reply() override {
    const Transforming::Result result = work()->next();
    caller_.count(result.report.tally.records, result.report.seconds);
    v1::TransformStreamResponse response;
    response.set_first_record(result.first_record);
    wire::to_wire(result.report, response.mutable_report());
    return wire::seal(response, {&result.data, 1});
  }

  grpc::ByteBuffer conclude() override {
    v1::TransformStreamResponse response;
    const Report report = completed_work().finish();
    summarise(*intake_, composed_, report, response.mutable_summary());
    return wire::seal(response);
  }
};

class MeasureStream final : public StreamOf<v1::MeasureStreamRequest, Measuring> {
 public:
  using StreamOf::StreamOf;

  grpc::ByteBuffer conclude() override {
    v1::MeasureStreamResponse response;
    completed_work().summarise(composed_.seconds, caller_, response.mutable_measurement());
    return wire::seal(response);
  }
};

// A unary request, with its data cut and its chain resolved on that data.
struct WholeRequest {
  template <class Request>
  WholeRequest(Engines& engines, const grpc::ByteBuffer& bytes, Request&& request)
      : data(wire::unseal(bytes, request)),
        intake(engines, request.task()),
        pieces(intake.cut(request, std::move(data))) {
    intake.check_complete();
    const Stopwatch stopwatch;
    composed = {intake.compose(request.task().chain(), &pieces), stopwatch.seconds()};
  }

  wire::Payload data;
  Intake intake;
  std::vector<Piece> pieces;
  Composed composed;
};

}  // namespace

grpc::ByteBuffer compose(const Caller& /*caller*/, const grpc::ByteBuffer& request) {
  v1::ComposeRequest message;
  wire::unseal(request, message);
  v1::ComposeResponse response;
  wire::to_wire(wire::compose(message.chain()), response.mutable_chain());
  return wire::seal(response);
}

grpc::ByteBuffer transform(const Caller& caller, const grpc::ByteBuffer& request) {
  wire::Scratch scratch;
  auto& message = scratch.make<v1::TransformRequest>();
  WholeRequest whole(caller.engines, request, message);
  auto& [unsealed, intake, pieces, composed] = whole;
  Report report;
  std::vector<grpc::Slice> data;
  if (pieces.size() == 1 && pieces[0].runs.size() == 1 && pieces[0].mended.empty()) {
    // This costs less than a job and uses every core. In place, it refuses a loss of precision before it
    // writes.
    Chunk& chunk = pieces[0].runs[0].chunk;
    BufferPool::Lease output = message.has_shared() ? BufferPool::Lease() : intake.buffers().take();
    if (output) chunk.outputs[0] = output->data();
    with_error_context("layout", [&] { check_job(whole.composed.transform, whole.intake.layout()); });
    report = intake.engine().transform(composed.transform, intake.layout(), chunk, intake.options());
    if (output)
      data.push_back(BufferPool::into_slice(std::move(output), chunk.count * intake.layout().output_bytes()));
  } else {
    Transforming work(intake, composed.transform);
    work.submit(std::move(pieces));
    while (work.pending() > 0) data.push_back(work.next().data);
    report = work.finish();
  }
  report.seconds.compose = composed.seconds;
  caller.count(report.tally.records, report.seconds);
  auto& response = scratch.make<v1::TransformResponse>();
  summarise(intake, composed, report, response.mutable_summary());
  return wire::seal(response, data);
}

grpc::ByteBuffer measure(const Caller& caller, const grpc::ByteBuffer& request) {
  WholeRequest whole(caller.engines, request, v1::MeasureRequest());
  Measuring work(whole.intake, whole.composed.transform);
  work.submit(whole.pieces);
  v1::MeasureResponse response;
  caller.count(0, {.compose = whole.composed.seconds});
  work.summarise(whole.composed.seconds, caller, response.mutable_measurement());
  return wire::seal(response);
}

grpc::ByteBuffer describe_server(const Caller& caller, const grpc::ByteBuffer& /*request*/) {
  v1::GetServerInfoResponse response;
  Capabilities capabilities = local_capabilities();
  capabilities.default_backend = caller.engines.default_backend();
  const StoreLimits& store = caller.engines.store().limits();
  capabilities.limits.insert(capabilities.limits.end(),
                             {{"message_bytes", wire::kMaxMessageBytes},
                              {"resident_bytes", store.bytes},
                              {"resident_buffers", store.buffers},
                              {"idle_seconds", store.idle ? std::ceil(store.idle->count()) : 0},
                              {"shared_bytes", caller.engines.regions().max_total_bytes()},
                              {"shared_regions", Regions::kMostRegions},
                              {"span_bytes", wire::kMaxSpanBytes},
                              {"output_bytes", caller.engines.store().max_total_bytes()},
                              {"memory_bytes", caller.rationing.bytes},
                              {"queue_calls", caller.rationing.queue_calls},
                              {"queue_seconds", std::ceil(caller.rationing.queue_wait.count())},
                              {"stall_seconds", std::ceil(caller.rationing.stall.count())}});
  wire::to_wire(capabilities, &response);
  return wire::seal(response);
}

std::unique_ptr<Conversation> transform_stream(const Caller& caller) {
  return std::make_unique<TransformStream>(caller);
}

std::unique_ptr<Conversation> measure_stream(const Caller& caller) {
  return std::make_unique<MeasureStream>(caller);
}

}  // namespace vexform::server
