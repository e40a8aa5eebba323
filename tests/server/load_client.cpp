// Many clients, each with a connection of its own, that call at random and compare every result with the
// reference engine's. It prints a line when all have started, and its counts as JSON at the end.
//
// usage: load_client ADDRESSES CLIENTS SECONDS mixed|stateless|streams

#include <cstring>
#include <iostream>
#include <latch>
#include <numeric>
#include <random>
#include <thread>

#include "vexform/client/bench/workload.h"
#include "vexform/client/remote/remote_engine.h"
#include "vexform/core/process.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

constexpr std::uint64_t kPoints = 600'000;
constexpr std::size_t kStride = 12;

struct Specimens {
  Specimens() {
    bench::fill(layout, input.data(), kPoints);
    ReferenceEngine().transform(transform, layout, {kPoints, input.data(), expected.data()});
    measurement = ReferenceEngine().measure(transform, layout, {kPoints, input.data()}, Centroid::kSkip);
  }

  Layout layout = Layout::packed(Role::kXyz, Scalar::kFloat32);
  Transform transform = bench::affine();
  Buffer input = Buffer::on_host(kPoints * kStride);
  Buffer expected = Buffer::on_host(kPoints * kStride);
  Measurement measurement;
};

// Each kind of call returns whether its result was right.
class Client {
 public:
  Client(const Specimens& given, std::string_view addresses, unsigned seed)
      : given_(given), engine_(addresses), random_(seed) {}

  bool call(std::size_t kinds) {
    switch (random_() % kinds) {
      case 0: return transform(kPoints, Placing::kInPlace);
      case 1: return in_chunks();
      case 2: return transform(kPoints, Placing::kApart);
      case 3: return transform(1000, Placing::kApart);
      case 4: return transform(80'000, Placing::kInPlace);
      case 5: return measure();
      case 6: return in_its_own_memory();
      default: return through_a_resident();
    }
  }

 private:
  enum class Placing : std::uint8_t { kApart, kInPlace };

  // A stretch of the specimens, and an output that is certain not to be right yet.
  Chunk pick(std::uint64_t count, std::byte* output, Placing placing) {
    first_ = random_() % (kPoints - count + 1);
    const std::byte* input = given_.input.data() + (first_ * kStride);
    std::memcpy(output, input, count * kStride);
    return {count, placing == Placing::kInPlace ? output : input, output};
  }

  [[nodiscard]] bool is_right(const Chunk& chunk) const {
    return std::memcmp(chunk.outputs[0], given_.expected.data() + (first_ * kStride),
                       chunk.count * kStride) == 0;
  }

  bool transform(const Chunk& chunk) {
    return engine_.transform(given_.transform, given_.layout, chunk).tally.records == chunk.count &&
           is_right(chunk);
  }

  bool transform(std::uint64_t count, Placing placing) {
    return transform(pick(count, output_.data(), placing));
  }

  bool in_its_own_memory() {
    const Buffer buffer = engine_.allocate(200'000 * kStride);
    return transform(pick(200'000, buffer.data(), Placing::kInPlace));
  }

  bool in_chunks() {
    constexpr std::uint64_t kLength = kPoints / 10;
    const Chunk all = pick(kPoints, output_.data(), Placing::kInPlace);
    const auto job = engine_.open(given_.transform, given_.layout);
    for (std::uint64_t first = 0; first < kPoints; first += kLength)
      job->submit(all.slice(given_.layout, first, kLength));
    return job->finish().tally.records == kPoints && is_right(all);
  }

  bool measure() {
    const Measurement found =
        engine_.measure(given_.transform, given_.layout, {kPoints, given_.input.data()}, Centroid::kSkip);
    return found.points == kPoints && found.bounds == given_.measurement.bounds;
  }

  bool through_a_resident() {
    const Chunk chunk = pick(10'000, output_.data(), Placing::kApart);
    engine_.upload(given_.layout, chunk)
        ->transform_to({given_.transform}, std::span(output_.data(), chunk.count * kStride));
    return is_right(chunk);
  }

  const Specimens& given_;
  RemoteEngine engine_;
  std::mt19937_64 random_;
  Buffer output_ = Buffer::on_host(kPoints * kStride);
  std::uint64_t first_ = 0;
};

int run(std::span<char*> arguments) {
  if (arguments.size() != 5) throw_error(Cause::kBadArgument, "it takes ADDRESSES CLIENTS SECONDS KINDS");
  const int clients = std::stoi(arguments[2]);
  const double seconds = std::stod(arguments[3]);
  const std::size_t kinds =
      std::map<std::string_view, std::size_t>{{"streams", 3}, {"stateless", 6}, {"mixed", 8}}.at(
          arguments[4]);
  tune_process_for_calls();
  const Specimens given;
  std::mutex mutex;
  std::vector<std::uint64_t> calls(clients);
  std::uint64_t wrong = 0;
  std::uint64_t failed = 0;
  double slowest = 0;
  std::latch started(clients);
  std::vector<std::jthread> threads;
  const Stopwatch since_start;
  for (int number = 0; number < clients; ++number) {
    threads.emplace_back([&, number] {
      Client client(given, arguments[1], number);
      started.arrive_and_wait();
      do {
        const Stopwatch stopwatch;
        try {
          const bool right = client.call(kinds);
          const std::scoped_lock lock(mutex);
          ++calls[number];
          wrong += right ? 0 : 1;
          slowest = std::max(slowest, stopwatch.seconds());
        } catch (const Error& error) {
          const std::scoped_lock lock(mutex);
          if (failed++ < 10) std::cerr << error.what() << '\n';
        }
      } while (since_start.seconds() < seconds);
    });
  }
  started.wait();
  std::cout << "started\n" << std::flush;
  threads.clear();
  std::cout << fmt::format(R"({{"calls": {}, "fewest": {}, "wrong": {}, "failed": {}, "slowest": {:.2f}}})",
                           std::reduce(calls.begin(), calls.end()), std::ranges::min(calls), wrong, failed,
                           slowest)
            << '\n';
  return 0;
}

}  // namespace
}  // namespace vexform::testing

int main(int argc, char** argv) {
  return vexform::run_program("load_client", [&] { return vexform::testing::run({argv, argv + argc}); });
}
