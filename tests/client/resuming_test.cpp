#include <sys/wait.h>

#include <csignal>
#include <future>
#include <latch>
#include <thread>

#include "../kernels/fake_engines.h"
#include "../kernels/sample_meshes.h"
#include "counted.h"
#include "link.h"
#include "vexform/client/formats/files.h"
#include "vexform/client/formats/generate.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

using namespace std::chrono_literals;

// A server in a process of its own, which kills itself once it has transformed so many chunks.
class Doomed {
 public:
  Doomed(const std::string& address, int chunks) {
    const std::string program = std::string(std::getenv("VEXFORM_BUILD")) + "/bin/doomed_server";
    // NOLINTNEXTLINE(bugprone-command-processor)
    output_ = popen(fmt::format("exec '{}' '{}' {}", program, address, chunks).c_str(), "r");
    std::array<char, 200> line{};
    if (fscanf(output_, "%199s", line.data()) == 1) address_ = line.data();
  }
  Doomed(const Doomed&) = delete;
  Doomed& operator=(const Doomed&) = delete;
  ~Doomed() { await_death(); }

  void await_death() {
    if (output_ == nullptr) return;
    EXPECT_EQ(WTERMSIG(pclose(std::exchange(output_, nullptr))), SIGKILL);
  }

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  FILE* output_;
  std::string address_;
};

constexpr std::uint64_t kMany = 2'000'000;

template <class Body>
Unfinished unfinished_by(const Body& body) {
  try {
    body();
  } catch (const Unfinished& unfinished) {
    return unfinished;
  }
  throw std::logic_error("it finished");
}

// Checks that the records are done, in doubt and untouched where the failure says so.
void check_extent(const Buffer& buffer, const Unfinished& unfinished) {
  EXPECT_TRUE(is_moved(buffer, unfinished.done));
  const std::size_t rest = (unfinished.done + unfinished.in_doubt) * 12;
  EXPECT_EQ(std::memcmp(buffer.data() + rest, counted(Buffer::on_host(kMany * 12), kMany).data() + rest,
                        (kMany * 12) - rest),
            0);
}

TEST(Resuming, InPlaceNoPointIsLostOrTransformedTwice) {
  for (const std::string& address : {std::string(kAnyPort), unix_address()}) {
    const server::Server spare({.address = kAnyPort});
    const Doomed doomed(address, 9);
    RemoteEngine engine(doomed.address() + "," + spare.address());
    for (int turn = 0; turn < 2; ++turn) {
      const Buffer buffer = counted(Buffer::on_host(kMany * 12), kMany);
      const Chunk all(kMany, buffer.data(), buffer.data());
      const auto job = engine.open(kMove, packed_xyz());
      std::vector<std::jthread> threads;
      for (std::uint64_t first = 0; first < kMany; first += kMany / 4) {
        threads.emplace_back([&, first] {
          EXPECT_EQ(job->wait(job->submit(all.slice(packed_xyz(), first, kMany / 4))).tally.records,
                    kMany / 4);
        });
      }
      threads.clear();
      EXPECT_EQ(job->finish().tally.records, kMany);
      EXPECT_TRUE(is_moved(buffer, kMany));
    }
  }
}

TEST(Resuming, WithNoServerLeftItSaysHowFarItGot) {
  const Doomed doomed(unix_address(), 9);
  RemoteEngine engine(doomed.address(), {.patience = 100ms});
  const Buffer buffer = counted(Buffer::on_host(kMany * 12), kMany);
  const Unfinished unfinished =
      unfinished_by([&] { engine.transform(kMove, packed_xyz(), {kMany, buffer.data(), buffer.data()}); });
  EXPECT_GT(unfinished.done, 0);
  EXPECT_EQ(unfinished.in_doubt, 0);
  EXPECT_TRUE(throws_error(Cause::kUnavailable, doomed.address(), [&] { throw Error(unfinished); }));
  check_extent(buffer, unfinished);
}

TEST(Resuming, InPlaceInSharedMemoryItNamesTheRangeInDoubt) {
  for (const bool as_job : {false, true}) {
    const Doomed doomed(unix_address(), as_job ? 3 : 1);
    RemoteEngine engine(doomed.address());
    const Buffer buffer = counted(engine.allocate(kMany * 12), kMany);
    const Chunk all(kMany, buffer.data(), buffer.data());
    const Unfinished unfinished = unfinished_by([&] {
      if (!as_job) engine.transform(kMove, packed_xyz(), all);
      const auto job = engine.open(kMove, packed_xyz());
      for (std::uint64_t first = 0; first < kMany; first += 1000)
        job->wait(job->submit(all.slice(packed_xyz(), first, 1000)));
    });
    EXPECT_EQ(std::pair(unfinished.done, unfinished.in_doubt),
              as_job ? std::pair(2000UL, 1000UL) : std::pair(0UL, kMany));
    EXPECT_TRUE(throws_error(Cause::kUnavailable, as_job ? "Records 2000 to 2999" : "Records 0 to 1999999",
                             [&] { throw Error(unfinished); }));
    check_extent(buffer, unfinished);
  }
}

TEST(Resuming, AFileOutlastsARestartOfAServerThatSharesItsBlocks) {
  const TemporaryDirectory folder;
  const auto path = [&](const char* name) { return folder.path() / name; };
  formats::generate_file(path("in.npy"), {.figure = formats::Figure::kCloud, .vertices = kMany});
  const Chain chain = Chain().translate({1, 2, 3});
  ReferenceEngine reference;
  formats::apply_file(reference, chain, path("in.npy"), path("expected.npy"));
  Doomed doomed(unix_address(), 9);
  auto restarted = std::async(std::launch::async, [&] {
    doomed.await_death();
    return std::make_unique<server::Server>(server::Settings{.address = unix_address()});
  });
  RemoteEngine engine(unix_address(), {.patience = 60s});
  formats::apply_file(engine, chain, path("in.npy"), path("actual.npy"));
  EXPECT_NE(restarted.get(), nullptr);
  const auto bytes = [&](const char* name) { return formats::InputFile(path(name)).head(1 << 30); };
  EXPECT_TRUE(bytes("actual.npy") == bytes("expected.npy"));
}

TEST(Resuming, AJobThatStalledGoesOnInPlaceInSharedMemory) {
  Link link({.address = unix_address(), .rationing = {.stall = 50ms}});
  const Buffer buffer = counted(link.engine.allocate(kMany * 12), kMany);
  const Chunk all(kMany, buffer.data(), buffer.data());
  const auto job = link.engine.open(kMove, packed_xyz());
  for (const std::uint64_t first : {0UL, kMany / 2}) {
    job->wait(job->submit(all.slice(packed_xyz(), first, kMany / 2)));
    std::this_thread::sleep_for(300ms);
  }
  EXPECT_EQ(job->finish().tally.records, kMany);
  EXPECT_TRUE(is_moved(buffer, kMany));
}

TEST(Resuming, ABusyServerIsWaitedForAsLongAsWasAsked) {
  std::latch inside(12);
  std::latch released(1);
  const auto hold = [&](const Layout&, const Chunk& chunk) {
    if (chunk.count != 7) return;
    inside.count_down();
    released.wait();
  };
  Link link({.address = kAnyPort,
             .rationing = {.bytes = 128 << 20, .queue_calls = 0},
             .make_engine = [&](Backend) { return std::make_unique<SpyEngine>(hold); }});
  const auto stream = [](Engine& engine, std::uint64_t count) {
    const Buffer buffer = counted(Buffer::on_host(count * 12), count);
    const auto job = engine.open(kMove, packed_xyz());
    job->submit({count, buffer.data(), buffer.data()});
    job->finish();
    EXPECT_TRUE(is_moved(buffer, count));
  };
  stream(link.engine, 1);  // It times the link.
  std::vector<std::jthread> holders;
  for (int i = 0; i < 12; ++i) holders.emplace_back([&] { stream(link.engine, 7); });
  inside.wait();
  std::this_thread::sleep_for(600ms);  // For the budget to charge them all in full.
  RemoteEngine hasty(link.server.address(), {.busy_patience = 0s});
  EXPECT_TRUE(throws_error(Cause::kExhausted, "queue is full", [&] { stream(hasty, 100); }));
  EXPECT_EQ(hasty.compose(Chain().translate({1, 2, 3})).matrix()[2][3], 3);
  const std::jthread patient([&] { stream(link.engine, 500'000); });
  std::this_thread::sleep_for(200ms);
  released.count_down();
}

TEST(Replicas, AResidentBufferStaysWithItsServerAndALostOneIsNamed) {
  std::optional<server::Server> first(server::Settings{.address = kAnyPort});
  const server::Server second({.address = kAnyPort});
  const std::string lost_address = first->address();
  RemoteEngine engine(lost_address + "," + second.address(), {.patience = 0s});
  const Buffer buffer = counted(Buffer::on_host(120), 10);
  std::vector<std::unique_ptr<Resident>> both;
  while (both.size() < 2) both.push_back(engine.upload(packed_xyz(), {10, buffer.data()}));
  EXPECT_EQ(engine.residents().size(), 2);
  for (auto& resident : both) {
    resident = engine.adopt(resident->detach());
    for (int call = 0; call < 3; ++call) EXPECT_EQ(resident->measure({kMove})[0].points, 10);
  }
  first.reset();
  ASSERT_EQ(engine.residents().size(), 1);
  const std::size_t kept = engine.residents()[0].handle == both[0]->info().handle ? 0 : 1;
  EXPECT_EQ(both[kept]->measure({kMove})[0].points, 10);
  EXPECT_TRUE(throws_error(Cause::kUnavailable, lost_address, [&] { both[1 - kept]->measure({kMove}); }));
  first.emplace(server::Settings{.address = lost_address});
  EXPECT_TRUE(throws_error(Cause::kNotFound, lost_address, [&] { both[1 - kept]->measure({kMove}); }));
}

TEST(Replicas, AListIsPartedAtCommasThatAreNotInAPath) {
  using List = std::vector<std::string>;
  EXPECT_EQ(split_addresses(" a:1 , [::1]:2,,unix:/b,c,unix:d,"),
            (List{"a:1", "[::1]:2", "unix:/b,c", "unix:d"}));
  EXPECT_EQ(split_addresses("ipv4:127.0.0.1:1,127.0.0.2:1").size(), 1);
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "no server", [] { split_addresses(" , "); }));
}

}  // namespace
}  // namespace vexform::testing
