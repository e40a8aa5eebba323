#include <cstring>
#include <latch>
#include <set>
#include <thread>

#include "../kernels/fake_engines.h"
#include "../kernels/generated_buffers.h"
#include "../kernels/sample_meshes.h"
#include "counted.h"
#include "link.h"
#include "vexform/client/bench/trial.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

using namespace std::chrono_literals;

// The size of each mapping of a client's memfd in this process, by its start.
std::map<std::uintptr_t, std::size_t> shared_mappings() {
  std::map<std::uintptr_t, std::size_t> found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (!line.contains("/memfd:vexform")) continue;
    const std::uintptr_t start = std::stoull(line, nullptr, 16);
    found[start] = std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - start;
  }
  return found;
}

// 0 if it is not in one.
std::size_t mapping_around(const std::byte* byte) {
  for (const auto& [start, size] : shared_mappings()) {
    if (reinterpret_cast<std::uintptr_t>(byte) - start < size) return size;
  }
  return 0;
}

template <class Condition>
bool wait_until(const Condition& holds) {
  for (int tries = 0; tries < 2000 && !holds(); ++tries) std::this_thread::sleep_for(5ms);
  return holds();
}

server::Settings watched_by(const SpyEngine::Callback& watch, const std::string& address = unix_address()) {
  return {.address = address, .make_engine = [watch](Backend) { return std::make_unique<SpyEngine>(watch); }};
}

constexpr std::uint64_t kPoints = 512 << 10;  // More than the ring holds.
constexpr std::size_t kBytes = kPoints * 12;
constexpr std::size_t kRing = 4 << 20;

TEST(Sharing, ASharedSideStaysWhereItIsAndAnOrdinaryOneTakesTheRing) {
  std::set<std::array<std::size_t, 2>> seen;
  Link link(watched_by([&](const Layout&, const Chunk& chunk) {
    seen.insert({mapping_around(chunk.inputs[0]), mapping_around(chunk.outputs[0])});
  }));
  const auto make = [&](bool shared, std::size_t size) {
    return shared ? link.engine.allocate(size) : Buffer::on_host(size);
  };
  for (const bool in : {false, true}) {
    for (const bool out : {false, true}) {
      const Buffer input = counted(make(in, kBytes), kPoints);
      const Buffer output = make(out, 2 * kBytes);
      const Chunk chunk(kPoints, input.data(), output.data());
      seen.clear();
      link.engine.transform(kMove, packed_xyz(), chunk);
      EXPECT_TRUE(is_moved(output, kPoints));
      const auto job =
          link.engine.open(kMove, Layout::packed(Role::kXyz, Scalar::kFloat32, Scalar::kFloat64));
      job->submit(chunk);
      EXPECT_EQ(job->finish().tally.records, kPoints);
      EXPECT_TRUE(is_moved<double>(output, kPoints));
      seen.erase({0, 0});  // A last piece may be small enough for a message.
      EXPECT_EQ(seen, decltype(seen)({{in ? kBytes : kRing, out ? 2 * kBytes : kRing}}));
    }
  }
}

TEST(Sharing, ABufferLargerThanASpanIsTransformedMeasuredUploadedAndDownloaded) {
  constexpr std::uint64_t kMany = 22'500'000;
  Link link({.address = unix_address()});
  const Buffer buffer = counted(link.engine.allocate(kMany * 12), kMany);
  ASSERT_TRUE(link.engine.shares(buffer));
  const Chunk all(kMany, buffer.data(), buffer.data());
  const auto resident = link.engine.upload(packed_xyz(), all);
  const Measurement measurement = link.engine.measure(kMove, packed_xyz(), all, Centroid::kSkip);
  EXPECT_EQ(measurement.points, kMany);
  EXPECT_EQ(measurement.bounds, (Bounds{{1, 2, 3}, {9973, 9974, 9975}}));
  EXPECT_EQ(link.engine.transform(kMove, packed_xyz(), all).tally.bounds, measurement.bounds);
  EXPECT_TRUE(is_moved(buffer, kMany));

  const std::span bytes(buffer.data(), buffer.size);
  resident->download(bytes);
  EXPECT_EQ(std::memcmp(buffer.data(), counted(Buffer::on_host(kBytes), kPoints).data(), kBytes), 0);
  resident->transform_to({kMove}, bytes);
  EXPECT_TRUE(is_moved(buffer, kMany));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "the records take 270000000",
                           [&] { resident->transform_to({Transform()}, bytes.first(120)); }));
  EXPECT_TRUE(is_moved(buffer, kMany));
}

TEST(Sharing, TheServerLetsGoOfAFreedBufferAndOfAClientThatHasGone) {
  const server::Server server({.address = unix_address()});
  auto engine = std::make_unique<RemoteEngine>(server.address());
  Buffer freed = engine->allocate(kBytes);
  const Buffer kept = engine->allocate(kBytes);
  EXPECT_EQ(shared_mappings().size(), 4);
  freed = {};
  EXPECT_TRUE(wait_until([] { return shared_mappings().size() == 2; }));
  engine.reset();
  EXPECT_TRUE(wait_until([] { return shared_mappings().size() == 1; }));
}

TEST(Sharing, WithoutItTheStreamIsUsed) {
  const auto check = [](const server::Settings& settings, const RemoteOptions& options) {
    Link link(settings, options);
    const Buffer buffer = counted(link.engine.allocate(kBytes), kPoints);
    link.engine.transform(kMove, packed_xyz(), {kPoints, buffer.data(), buffer.data()});
    EXPECT_TRUE(is_moved(buffer, kPoints));
    EXPECT_FALSE(link.engine.shares(buffer));
    EXPECT_TRUE(shared_mappings().empty());
  };
  check({.address = kAnyPort}, {});
  check({.address = unix_address()}, {.share_memory = false});
  check({.address = unix_address(), .shared_bytes = 0}, {});
  check({.address = unix_address(), .shared_bytes = kRing - 1}, {});
  check({.address = unix_address() + std::string(112 - unix_address().size(), 'x')}, {});
}

TEST(Sharing, AnEngineAndItsBuffersOutlastARestartOfTheServer) {
  RemoteEngine engine(unix_address(), {.patience = 0s});
  EXPECT_NE(engine.allocate(kBytes).data(), nullptr);
  std::optional<server::Server> server(server::Settings{.address = unix_address()});
  const Buffer old = counted(engine.allocate(kBytes), kPoints);
  EXPECT_TRUE(engine.shares(old));
  server.reset();
  EXPECT_TRUE(throws_error(Cause::kUnavailable, unix_address(), [&] { engine.capabilities(); }));
  server.emplace(server::Settings{.address = unix_address()});
  const Buffer output = engine.allocate(kBytes);
  engine.transform(kMove, packed_xyz(), {kPoints, old.data(), output.data()});
  EXPECT_TRUE(is_moved(output, kPoints));
  EXPECT_FALSE(engine.shares(old));
  EXPECT_TRUE(engine.shares(output));
}

TEST(Sharing, ACallThatIsStoppedReturnsOnlyOnceTheServerHasStoppedWriting) {
  for (const bool as_job : {false, true}) {
    std::stop_source stop;
    Link link(watched_by([&](const Layout&, const Chunk&) {
                stop.request_stop();
                std::this_thread::sleep_for(200ms);
              }),
              {.stop = stop.get_token()});
    const Buffer buffer = counted(link.engine.allocate(kBytes), kPoints);
    const Chunk chunk(kPoints, buffer.data(), buffer.data());
    if (as_job) {
      const auto job = link.engine.open(kMove, packed_xyz());
      job->submit(chunk);
      EXPECT_TRUE(throws_error(Cause::kCancelled, "cancelled", [&] { job->finish(); }));
    } else {
      link.engine.transform(kMove, packed_xyz(), chunk);
    }
    EXPECT_TRUE(is_moved(buffer, kPoints));
  }
}

TEST(Sharing, AServerThatAnswersTooLateCannotReachTheBuffer) {
  std::latch returned(1);
  static std::stop_source stop;
  auto link = std::make_unique<Link>(watched_by([&](const Layout&, const Chunk&) {
                                       stop.request_stop();
                                       returned.wait();
                                     }),
                                     RemoteOptions{.stop = stop.get_token()});
  const Buffer input = counted(link->engine.allocate(kBytes), kPoints);
  const Buffer output = counted(link->engine.allocate(kBytes), kPoints);
  EXPECT_TRUE(throws_error(Cause::kCancelled, "cancelled", [&] {
    link->engine.transform(kMove, packed_xyz(), {kPoints - 999, input.data(), output.data() + 6000});
  }));
  returned.count_down();
  EXPECT_FALSE(link->engine.shares(output));
  link.reset();
  EXPECT_EQ(std::memcmp(input.data(), output.data(), kBytes), 0);
}

TEST(Sharing, EveryLayoutOfOneArrayWorksInSharedBuffers) {
  constexpr std::uint64_t kCount = 3000;
  Link link({.address = unix_address()});
  const Buffer shared = link.engine.allocate(64 << 20);
  for (const auto& [name, layout] : layouts()) {
    if (layout.input_strides().size() + layout.output_strides().size() > 2) continue;
    const std::uint64_t count =
        std::min(kCount, shared.size / 4 / std::max(layout.input_bytes(), layout.output_bytes()));
    const Transform transform = transforms_for(layout)[1];
    GeneratedBuffers actual(layout, {count});
    GeneratedBuffers expected = actual;
    const TransformStats tally =
        ReferenceEngine()
            .transform(transform, layout, expected.chunk(), Options().with_precision_loss_allowed())
            .tally;
    const Chunk chunk(count,
                      std::memcpy(shared.data() + 1, actual.chunk().inputs[0], layout.input_span(0, count)),
                      std::memcpy(shared.data() + (shared.size / 2), actual.chunk().outputs[0],
                                  layout.output_span(0, count)));
    EXPECT_EQ(link.engine.transform(transform, layout, chunk, Options().with_precision_loss_allowed()).tally,
              tally)
        << name;
    std::memcpy(actual.chunk().outputs[0], chunk.outputs[0], layout.output_span(0, count));
    EXPECT_EQ(actual.difference_from(expected), "") << name;
  }
}

TEST(Sharing, ARegionIsPinnedOnceAndUntilItIsFreed) {
  std::set<Memory> seen;
  Link link(watched_by([&](const Layout&, const Chunk& chunk) { seen.insert(chunk.memory); }));
  Buffer buffer = counted(link.engine.allocate(kBytes), kPoints);
  for (int call = 0; call < 2; ++call)
    link.engine.transform(kMove, packed_xyz(), {9, buffer.data(), buffer.data()});
  EXPECT_EQ(seen, std::set{Memory::kPinned});
  EXPECT_EQ(SpyEngine::pin_count, 1);
  buffer = {};
  EXPECT_TRUE(wait_until([] { return SpyEngine::pin_count == 0; }));
}

TEST(Remote, OnlyTheAttributesOfWideRecordsTravel) {
  std::set<std::size_t> strides;
  Link link(watched_by([&](const Layout& layout, const Chunk&) { strides.insert(layout.input_bytes()); },
                       kAnyPort));
  for (const std::size_t stride : {13, 100}) {
    const Layout layout = Layout::records(stride, {Attribute::at(1, Role::kXyz, Scalar::kFloat32)});
    GeneratedBuffers actual(layout, {100'000});
    GeneratedBuffers expected = actual;
    link.engine.transform(kMove, layout, actual.chunk());
    ReferenceEngine().transform(kMove, layout, expected.chunk());
    EXPECT_EQ(actual.difference_from(expected), "");
  }
  EXPECT_EQ(strides, (std::set<std::size_t>{12, 13}));
}

TEST(Bench, AWrongResultIsNotTimed) {
  FaultyEngine faulty(5);
  const bench::Trial trial = {bench::named_layouts().data(), bench::Residence::kHost, 100, 2};
  EXPECT_TRUE(
      throws_error(Cause::kMismatch, "record 0", [&] { run_trial({faulty, nullptr, ""}, trial, 0, {}); }));
}

}  // namespace
}  // namespace vexform::testing
