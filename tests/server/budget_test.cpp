#include "vexform/server/budget.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <deque>

namespace vexform::server {
namespace {

using namespace std::chrono_literals;
using enum Budget::Activity;
using enum Budget::Lane;
using enum Budget::Reason;

struct Visitor final : Budget::Claimant {
  void let_in() override { in = true; }
  void dismiss(Budget::Reason why) override { reason = why; }
  void cut_off() override { cut = true; }

  Budget::Ticket ticket;
  bool in = false;
  bool cut = false;
  std::optional<Budget::Reason> reason;
};

// 128 MiB, which hold 12 streams and 16 brief calls.
struct House {
  Visitor& enter(Budget::Lane lane, const std::string& client = "a", bool patient = false) {
    Visitor& visitor = visitors.emplace_back();
    if (budget.enter(visitor, {lane, client, patient}, visitor.ticket)) visitor.in = true;
    return visitor;
  }

  void fill_with_streams() {
    for (int i = 0; i < 12; ++i) EXPECT_TRUE(enter(kStream).in);
  }

  void pass(Budget::Clock::duration time) {
    now += time;
    budget.patrol();
  }

  Budget::Clock::time_point now;
  std::uint64_t heap = 0;
  Budget budget{{.bytes = 128 << 20, .queue_calls = 4}, 5s, [this] { return heap; }, [this] { return now; }};
  std::deque<Visitor> visitors;
};

TEST(Budget, StreamsLeaveRoomForBriefCalls) {
  House house;
  house.fill_with_streams();
  EXPECT_FALSE(house.enter(kStream).in);
  for (int i = 0; i < 16; ++i) EXPECT_TRUE(house.enter(kBrief).in);
  EXPECT_FALSE(house.enter(kBrief).in);
}

TEST(Budget, BriefCallsThatFillItMakeWayForAStream) {
  House house;
  for (int i = 0; i < 64; ++i) EXPECT_TRUE(house.enter(kBrief).in);
  const Visitor& stream = house.enter(kStream);
  const Visitor& brief = house.enter(kBrief);
  for (int i = 0; i < 4; ++i) house.budget.leave(house.visitors[i].ticket);
  EXPECT_TRUE(stream.in);
  EXPECT_FALSE(brief.in);
}

TEST(Budget, StreamsThatGrowAgainDoNotShutBriefCallsOut) {
  House house;
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 8; ++i) house.budget.report(house.enter(kStream).ticket, kReceiving);
    house.pass(300ms);
  }
  for (const Visitor& visitor : house.visitors) house.budget.report(visitor.ticket, kWorking);
  house.pass(300ms);
  ASSERT_EQ(house.budget.load().claimed_bytes, 24 * 8 << 20);
  EXPECT_TRUE(house.enter(kBrief).in);
}

TEST(Budget, TheClientThatHoldsLeastGoesFirstAndThenTheOldest) {
  House house;
  house.fill_with_streams();
  const std::array queue = {&house.enter(kStream), &house.enter(kStream), &house.enter(kStream, "b")};
  for (int left = 0; const int next : {2, 0, 1}) {
    EXPECT_FALSE(queue[next]->in);
    house.budget.leave(house.visitors[left++].ticket);
    EXPECT_TRUE(queue[next]->in);
  }
}

TEST(Budget, AFullQueueDropsTheNewestOfTheClientWithMostPlacesAndASlowOneDropsAll) {
  House house;
  house.fill_with_streams();
  for (int i = 0; i < 4; ++i) house.enter(kStream);
  const Visitor& other = house.enter(kStream, "b");
  EXPECT_EQ(house.visitors[15].reason, kQueueFull);
  house.pass(9s);
  EXPECT_EQ(other.reason, std::nullopt);
  house.pass(2s);
  EXPECT_EQ(other.reason, kQueueSlow);
  EXPECT_FALSE(other.cut);
  house.pass(2s);
  EXPECT_TRUE(other.cut);
}

TEST(Budget, ACallStallsOnlyWhileItWaitsForItsClient) {
  House house;
  const std::array calls = {&house.enter(kStream), &house.enter(kStream), &house.enter(kStream),
                            &house.enter(kStream)};
  house.budget.report(calls[1]->ticket, kReceiving);
  house.budget.report(calls[2]->ticket, kSending);
  house.budget.report(calls[3]->ticket, kReceiving, 0, true);
  house.pass(6s);
  EXPECT_EQ(std::ranges::count(calls, kStalled, &Visitor::reason), 1);
  EXPECT_EQ(calls[3]->reason, kStalled);
  house.pass(55s);
  EXPECT_EQ(std::ranges::count(calls, kStalled, &Visitor::reason), 3);
  EXPECT_EQ(calls[0]->reason, std::nullopt);
}

TEST(Budget, OneThatDoesNotReadMakesWayForOneThatWaits) {
  House house;
  house.fill_with_streams();
  house.budget.report(house.visitors[3].ticket, kSending);
  house.pass(3s);
  EXPECT_EQ(house.visitors[3].reason, std::nullopt);
  house.enter(kStream);
  house.pass(10ms);
  EXPECT_EQ(house.visitors[3].reason, kStalled);
}

TEST(Budget, StreamsThatMoveLittleAreChargedLittle) {
  House house;
  house.fill_with_streams();
  for (const Visitor& visitor : house.visitors) house.budget.report(visitor.ticket, kReceiving, 256 << 10);
  const Visitor& next = house.enter(kStream);
  house.pass(300ms);
  EXPECT_TRUE(next.in);
  EXPECT_EQ(house.budget.load().claimed_bytes, (12 + 8) << 20);
}

TEST(Budget, AnOverfullHeapEndsTheLikeliestHoardersFirst) {
  House house;
  house.fill_with_streams();
  house.budget.report(house.visitors[0].ticket, kSending);
  for (const int number : {1, 2}) {
    house.budget.report(house.visitors[number].ticket, kReceiving, 8 << 20);
    house.pass(5ms);
  }
  house.enter(kStream, "a", true);
  house.enter(kStream);
  house.pass(300ms);
  house.heap = 100 << 20;
  for (long ended = 0; const int next : {0, 13, 2, 1}) {
    house.pass(5ms);
    EXPECT_EQ(house.visitors[next].reason, kMemory);
    EXPECT_EQ(std::ranges::count(house.visitors, kMemory, &Visitor::reason), ++ended);
  }
  house.pass(5ms);
  EXPECT_EQ(std::ranges::count(house.visitors, kMemory, &Visitor::reason), 4);
}

RC_GTEST_PROP(Budget, NeverLetsInMoreThanItHasAndLeavesNoOneWaitingForNothing,
              (const std::vector<std::uint8_t>& moves)) {
  House house;
  std::vector<std::pair<Visitor*, Budget::Lane>> present;
  for (const std::uint8_t move : moves) {
    if (move % 4 > 0 || present.empty()) {
      const Budget::Lane lane = move % 3 == 0 ? kBrief : kStream;
      present.emplace_back(&house.enter(lane, std::to_string(move % 5)), lane);
    } else {
      const auto leaving = present.begin() + (move / 4 % static_cast<long>(present.size()));
      house.budget.leave(leaving->first->ticket);
      present.erase(leaving);
    }
    std::array<int, 2> mib{};
    bool a_stream_waits = false;
    for (const auto& [visitor, lane] : present) {
      if (visitor->in) lane == kBrief ? mib[0] += 2 : mib[1] += 8;
      a_stream_waits = a_stream_waits || (lane == kStream && !visitor->in && !visitor->reason);
    }
    RC_ASSERT(mib[0] + mib[1] <= 128 && mib[1] <= 96);
    RC_ASSERT(!a_stream_waits || mib[1] == 96 || mib[0] + mib[1] > 120);
  }
}

}  // namespace
}  // namespace vexform::server
