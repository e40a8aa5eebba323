#include <gtest/gtest.h>

#include "../assertions.h"
#include "sample_meshes.h"
#include "vexform/kernels/cpu/cpu_engine.h"
#include "vexform/kernels/engine/buffer_operations.h"

namespace vexform::testing {
namespace {

using namespace std::chrono_literals;

class Limited : public ::testing::Test {
 public:
  Limited() { engine.keep_in(store); }

  Store::Clock::time_point now;
  std::shared_ptr<Store> store =
      std::make_shared<Store>(StoreLimits{.bytes = 2400, .idle = 60s, .buffers = 3}, [this] { return now; });
  CpuEngine engine;
  Mesh half = random_mesh(100, 0, 1);
};

TEST_F(Limited, AFullStoreRefusesTheNewAndKeepsTheOldUsable) {
  const auto first = half.upload_to(engine);
  auto second = half.upload_to(engine);
  const auto is_full = [](const auto& body) {
    return throws_error(Cause::kExhausted, "the quota is 2400", body);
  };
  EXPECT_TRUE(is_full([&] { random_mesh(1, 0, 1).upload_to(engine); }));
  EXPECT_TRUE(is_full([&] { first->transform({Transform()}); }));
  EXPECT_TRUE(is_full([&] { first->transform_in_place({Transform(), Transform()}); }));
  first->transform_in_place({Chain().scale(2)});
  EXPECT_EQ(first->indices_in(Transform(), {}).size(), 100);
  EXPECT_EQ(store->bytes_in_use(), 2400);
  second.reset();
  EXPECT_EQ(first->cull(Transform(), {})->info().vertices, 100);
  EXPECT_EQ(store->bytes_in_use(), 1200);
}

TEST_F(Limited, ACopyPaysForItsOwnTriangles) {
  const auto mesh = random_mesh(3, 90, 1).upload_to(engine);
  const auto copy = mesh->transform({Transform()}).buffer;
  EXPECT_EQ(store->bytes_in_use(), 2 * 93 * 12);
  copy->transform_in_place({Chain().mirror(Axis::kX)});
  mesh->transform_in_place({Transform()});
  EXPECT_EQ(store->bytes_in_use(), 2 * 93 * 12);
}

TEST_F(Limited, WorkThatWasStoppedChangesNothing) {
  const auto buffer = half.upload_to(engine);
  const std::string handle = buffer->info().handle;
  const std::stop_source stop;
  stop.request_stop();
  for (const auto version : {std::optional<std::uint64_t>(), {1}}) {
    EXPECT_TRUE(throws_error(Cause::kCancelled, "", [&] {
      transform_resident(*store, handle, {Transform()}, {}, version, {.stop_token = stop.get_token()});
    }));
  }
  EXPECT_TRUE(throws_error(Cause::kCancelled, "", [&] {
    cull_resident(*store, handle, Transform(), {}, {.stop_token = stop.get_token()});
  }));
  EXPECT_EQ(buffer->refresh().version, 1);
  EXPECT_EQ(store->bytes_in_use(), 1200);
}

TEST_F(Limited, BuffersAreCountedEvenIfTheyTakeNoRoom) {
  const std::array held = {Mesh().upload_to(engine), Mesh().upload_to(engine),
                           engine.borrow(packed_xyz(), half.chunk())};
  EXPECT_EQ(store->bytes_in_use(), 0);
  EXPECT_TRUE(throws_error(Cause::kExhausted, "3 resident buffers", [&] { Mesh().upload_to(engine); }));
}

TEST_F(Limited, UsePutsOffExpiryAndListingDoesNot) {
  const auto used = half.upload_to(engine);
  const auto idle = half.upload_to(engine);
  now += 40s;
  used->measure({Transform()});
  EXPECT_EQ(engine.residents().size(), 2);
  now += 40s;
  EXPECT_EQ(engine.residents().size(), 1);
  EXPECT_TRUE(throws_error(Cause::kNotFound, "expired after 60 s", [&] { idle->refresh(); }));
  EXPECT_EQ(half.upload_to(engine)->info().vertices, 100);  // In the room that it left.
  EXPECT_EQ(used->refresh().version, 1);
}

TEST_F(Limited, ACallInProgressKeepsItsBuffer) {
  auto buffer = half.upload_to(engine);
  auto contents = store->find(buffer->info().handle).contents;
  now += 100s;
  store->remove_expired_buffers();
  contents.reset();
  now += 50s;
  contents = store->find(buffer->info().handle).contents;

  buffer.reset();
  EXPECT_EQ(store->bytes_in_use(), 1200);
  EXPECT_EQ(load<float>(contents->records.get() + 1196), half.points.back());
  contents.reset();
  EXPECT_EQ(store->bytes_in_use(), 0);
}

}  // namespace
}  // namespace vexform::testing
