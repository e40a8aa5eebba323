#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <future>
#include <thread>

#include "../kernels/conformance.h"
#include "../kernels/fake_engines.h"
#include "link.h"
#include "vexform/client/remote/stream.h"
#include "vexform/kernels/verifying_engine.h"
#include "vexform/proto/envelope.h"
#include "vexform/proto/result_messages.h"
#include "vexform/server/transform_methods.h"

namespace vexform::testing {
namespace {

std::shared_ptr<Engine> over(const std::string& address, const RemoteOptions& options) {
  const auto link = std::make_shared<Link>(server::Settings{.address = address, .threads = 6}, options);
  return {link, &link->engine};
}

constexpr std::uint64_t kPiece = wire::kPieceBytes / 12;

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(StreamOrdered);
VEXFORM_INSTANTIATE_SUITE(Remote, Conformance,
                          (std::vector<EngineUnderTest>{
                              {"tcp", [] { return over(kAnyPort, {}); }, {kPiece, 6 * kPiece}},
                              {"ring_verified",
                               [] { return over(unix_address(), {Backend::kCpu, Coverage::kAll}); },
                               {RemoteEngine::kLeastSharedBytes / 12, 4 * kPiece}},
                          }));

TEST(Remote, EveryTypedStepMeansWhatItDoesHere) {
  Link link;
  for (const std::string_view text :
       {"translate 1 2 3 | scale 1 2 3 about 4 5 6 | rotate axis 1 2 3 0.5rad | rotate euler zxy 1 2 3 about "
        "1 0 0",
        "rotate intrinsic xyx 1 2 3 | rotate wxyz 1 2 3 4 | mirror plane 1 2 3 | shear zy 4 | units us-ft km",
        "from-frame 1 2 3 1 1 0 0 1 0 0 1 2 | inverse ( to-frame 3 2 1 2 1 0 0 1 0 0 1 2 | inverse ( scale 3 "
        ") )",
        "matrix rows 1 0 0 0 0 1 0 0 0 0 1 0 1 2 3 1 projective",
        "look-at 4 3 5 1 0 -1 0 1 0 | perspective 50 2 1 99 zero-to-one | viewport 1 2 30 40",
        "ortho 1 2 3 5 6 9 zero-to-one", "frustum 1 2 3 5 6 9", "pinhole 7 8 9 10"}) {
    const Transform here = Chain::parse(text).compose();
    const Transform there = link.engine.compose(Chain::parse(text));
    EXPECT_EQ(there.matrix(), here.matrix()) << text;
    EXPECT_EQ(there.camera(), here.camera()) << text;
  }
  EXPECT_TRUE(throws_error(Cause::kBadChain, "chain.steps: step 1 (fit)",
                           [&] { link.engine.compose(Chain().fit_cube(1)); }));
}

TEST(Remote, AWrongResultIsCaughtAtEitherEnd) {
  const server::Settings faulty = {.address = kAnyPort,
                                   .make_engine = [](Backend) { return std::make_unique<FaultyEngine>(5); }};
  const Layout& layout = layout_named("xyz32");
  for (const std::uint64_t count : {std::uint64_t{10}, 3 * kPiece}) {
    GeneratedBuffers buffers(layout, {count});
    Link checking(faulty, {.verify = Coverage::kSample});
    EXPECT_TRUE(throws_error(Cause::kMismatch, "server 127.0.0.1",
                             [&] { checking.engine.transform({}, layout, buffers.chunk()); }));
    Link trusting(faulty);
    VerifyingEngine here(trusting.engine, Coverage::kAll);
    EXPECT_TRUE(
        throws_error(Cause::kMismatch, "record 0", [&] { here.transform({}, layout, buffers.chunk()); }));
    EXPECT_TRUE(
        throws_error(Cause::kMismatch, "measurement", [&] { here.measure({}, layout, buffers.chunk()); }));
  }
}

TEST(Remote, ACallIsAnsweredWhileAnotherHoldsTheOnlyThread) {
  std::promise<void> entered;
  std::promise<void> answered;
  const auto hold = [&](const Layout&, const Chunk&) {
    entered.set_value();
    EXPECT_EQ(answered.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
  };
  Link link({.address = kAnyPort, .threads = 1, .make_engine = [&](Backend) {
               return std::make_unique<SpyEngine>(hold);
             }});
  GeneratedBuffers buffers(layout_named("xyz32"), {10});
  const std::jthread slow([&] { link.engine.transform({}, layout_named("xyz32"), buffers.chunk()); });
  entered.get_future().wait();
  EXPECT_EQ(link.engine.compose(Chain().translate({1, 2, 3})).matrix()[2][3], 3);
  answered.set_value();
}

TEST(Remote, AMissingServerIsNamed) {
  const TemporaryDirectory folder;
  const std::string address = "unix:" + (folder.path() / "nobody").string();
  RemoteEngine engine(address);
  GeneratedBuffers buffers(layout_named("xyz32"), {6 * kPiece});
  EXPECT_TRUE(throws_error(Cause::kUnavailable, address, [&] { engine.capabilities(); }));
  EXPECT_TRUE(throws_error(Cause::kUnavailable, address,
                           [&] { engine.transform({}, layout_named("xyz32"), buffers.chunk()); }));
  EXPECT_TRUE(throws_error(Cause::kUnavailable, address,
                           [&] { engine.measure({}, layout_named("xyz32"), buffers.chunk()); }));
}

grpc::ByteBuffer sliced_anywhere(const std::string& bytes, std::size_t longest) {
  std::vector<grpc::Slice> slices;
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size) {
    size = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, longest));
    slices.emplace_back(bytes.substr(at, size));
  }
  return {slices.data(), slices.size()};
}

// "cuda" is the cpu engine here, and takes the server's path for a GPU.
RC_GTEST_PROP(Stream, GivesTheSameWhereverRequestsAndSlicesEnd, (bool widened, bool gathered)) {
  static server::Engines engines([](Backend) { return make_engine(Backend::kCpu); }, Backend::kCpu, {}, 0);
  const Layout layout = Layout::records(
      1001, {Attribute::at(2, Role::kXyz, Scalar::kFloat32, widened ? Scalar::kFloat64 : Scalar::kFloat32)});
  const Transform transform = transforms_for(layout)[2];
  const auto count = *rc::gen::inRange<std::uint64_t>(0, 200);
  GeneratedBuffers buffers(layout, {count});
  const TransformStats tally =
      ReferenceEngine()
          .transform(transform, layout, buffers.chunk(), Options().with_precision_loss_allowed())
          .tally;
  const std::string input(reinterpret_cast<const char*>(buffers.chunk().inputs[0]), count * 1001);

  const server::Caller caller{engines};
  const auto stream = server::transform_stream(caller);
  v1::TransformStreamRequest request;
  remote::write_task(transform, layout, {gathered ? Backend::kCuda : Backend::kCpu}, request.mutable_task());
  std::string output;
  v1::TransformStreamResponse reply;
  for (std::size_t at = 0; request.has_task() || at < input.size(); request.Clear()) {
    request.set_data(input.substr(at, *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 100'000))));
    at += request.data().size();
    stream->receive(sliced_anywhere(request.SerializeAsString(), 5000));
    while (stream->backlog() > 0) {
      for (wire::Payload data = wire::unseal(stream->reply(), reply); data.size() > 0;) {
        const std::span some = data.take_some();
        output.append(reinterpret_cast<const char*>(some.data()), some.size());
      }
    }
  }
  wire::unseal(stream->conclude(), reply);
  RC_ASSERT(wire::from_wire(reply.summary().report()).tally == tally);
  RC_ASSERT(output == std::string(reinterpret_cast<const char*>(buffers.chunk().outputs[0]),
                                  count * layout.output_bytes()));
}

// A model of a link: pieces queue for one bottleneck, and then travel. Gives the share of the link that is
// used.
double share_of_link(remote::Window& window, double bytes_per_second, double round_trip) {
  constexpr int kPieces = 400;
  const double service = wire::kPieceBytes / bytes_per_second;
  struct Flight {
    double sent, lands;
    int landed_by_then;
  };
  std::deque<Flight> flights;
  window.set_round_trip(round_trip);
  double now = 0;
  double busy_until = 0;
  for (int landed = 0; landed < kPieces; flights.pop_front()) {
    while ((flights.size() + 1) * wire::kPieceBytes <= window.bytes()) {
      busy_until = std::max(busy_until, now) + service;
      flights.push_back({now, busy_until + round_trip, landed});
    }
    now = flights.front().lands;
    window.observe((++landed - flights.front().landed_by_then) * wire::kPieceBytes,
                   now - flights.front().sent);
  }
  return kPieces * service / now;
}

TEST(Window, FillsALongLinkAndStaysSmallOnAShortOne) {
  remote::Window window;
  EXPECT_GT(share_of_link(window, 2e9, 0.005), 0.9);
  EXPECT_LE(window.bytes(), 24 << 20);
  EXPECT_GT(share_of_link(window, 2e9, 0.0001), 0.9);
  EXPECT_EQ(window.bytes(), remote::Window::kLeast);
  remote::Window far;
  share_of_link(far, 2e9, 0.2);
  EXPECT_EQ(far.bytes(), remote::Window::kMost);
}

// Protobuf allows fields in any order and more than once, and gRPC may slice a message anywhere.
RC_GTEST_PROP(Envelope, ReadsWhatProtobufReads,
              (const std::string& first, const std::string& second, std::uint64_t offset)) {
  v1::TransformStreamRequest front;
  front.set_data(first);
  front.mutable_task()->set_divide(true);
  v1::TransformStreamRequest back;
  back.set_offset(offset);
  back.set_data(second);
  std::string bytes = front.SerializeAsString() + back.SerializeAsString() + front.task().SerializeAsString();
  if (*rc::gen::arbitrary<bool>())
    bytes.resize(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size())));
  const grpc::ByteBuffer buffer = sliced_anywhere(bytes, 40);

  v1::TransformStreamRequest expected;
  v1::TransformStreamRequest actual;
  if (!expected.ParseFromString(bytes)) {
    RC_ASSERT_THROWS_AS(wire::unseal(buffer, actual), Error);
    return;
  }
  wire::Payload payload = wire::unseal(buffer, actual);
  std::string data(payload.size(), '\0');
  payload.take(reinterpret_cast<std::byte*>(data.data()), data.size());
  actual.set_data(data);
  RC_ASSERT(actual.SerializeAsString() == expected.SerializeAsString());
}

}  // namespace
}  // namespace vexform::testing
