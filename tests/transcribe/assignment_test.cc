#include "runtime/assignment.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "support/throws_error.h"

namespace fluister {
namespace {

const DeviceCosts kCpu = {"cpu", 6, 4};

Assignment beside_cpu(const DeviceCosts& other, const MemoryNeeds& needs = {}) {
  return assign_by_speed(std::array{kCpu, other}, needs);
}

DeviceCosts gpu(double encode_time, double decode_time) { return {"gpu", encode_time, decode_time, true}; }

TEST(Assignment, SpreadsTheSidesShareEvenly) {
  for (int share = 0; share <= Assignment::kShares; ++share) {
    for (const bool side_starts : {false, true}) {
      const Assignment assignment = {"cpu", "gpu", share, side_starts};
      EXPECT_EQ(assignment.is_for_side(0), share == Assignment::kShares || (side_starts && share > 0));
      int aside = 0;
      for (int turn = 0; turn < 100; ++turn) {
        aside += assignment.is_for_side(turn) ? 1 : 0;
        EXPECT_LT(std::abs(aside - (turn + 1.0) * share / Assignment::kShares), 1);
      }
    }
  }
}

TEST(Assignment, GivesEachKindOfGpuItsPart) {
  // It takes 20 x 6/16 = 7.5, and cpu 6 x 10/16 + 4 = 7.75.
  EXPECT_EQ(beside_cpu(gpu(20, 40)), (Assignment{"cpu", "gpu", 6, false}));
  EXPECT_EQ(beside_cpu(gpu(1.5, 8)), (Assignment{"cpu", "gpu", 16, true}));
  EXPECT_EQ(beside_cpu(gpu(2, 1)), (Assignment{"gpu", "cpu", 6, false}));
  EXPECT_EQ(beside_cpu(gpu(0.1, 0.1)), (Assignment{"gpu"}));
  EXPECT_EQ(beside_cpu(gpu(200, 200)), (Assignment{"cpu"}));
}

TEST(Assignment, LosesLittleToItsSixteenths) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> octaves(-3, 3);
  for (int sample = 0; sample < 200; ++sample) {
    const double speed = std::exp2(octaves(random));
    const DeviceCosts other = gpu(kCpu.encode_time / speed, kCpu.decode_time / speed);
    const Assignment found = beside_cpu(other);
    const auto& [main, side] = found.main == "cpu" ? std::pair(kCpu, other) : std::pair(other, kCpu);
    const double aside = static_cast<double>(found.side_share) / Assignment::kShares;
    const double time = std::max(aside * side.encode_time, (1 - aside) * main.encode_time + main.decode_time);
    const double combined = (1 + speed) / (kCpu.encode_time + kCpu.decode_time);
    EXPECT_GE(1 / time, 0.88 * combined) << speed;
  }
}

TEST(Assignment, AsksNoMoreOfAGpuThanItHasRoomFor) {
  DeviceCosts fast = gpu(0.1, 0.1);
  fast.memory = 700;
  EXPECT_EQ(beside_cpu(fast, {1000, 600}), (Assignment{"cpu", "gpu", 16, true}));
  EXPECT_EQ(beside_cpu(fast, {1000, 800}), (Assignment{"cpu"}));
  fast.value_bytes = 2;
  EXPECT_EQ(beside_cpu(fast, {600, 300}), (Assignment{"cpu", "gpu", 16, true}));
  // Both would have to share what is free.
  EXPECT_EQ(beside_cpu(gpu(2, 1), {1000, 600, 1500}), (Assignment{"gpu"}));
  DeviceCosts weak = gpu(20, 40);
  EXPECT_EQ(beside_cpu(weak, {1000, 600, 1500}), (Assignment{"cpu"}));
  weak.shares_memory = false;
  EXPECT_EQ(beside_cpu(weak, {1000, 600, 1500}).side, "gpu");
}

TEST(Assignment, DevicesOnTheSameCoresShareNoHalf) {
  EXPECT_EQ(beside_cpu({"library", 4, 5}), (Assignment{"cpu", "library", 16, true}));
  EXPECT_EQ(beside_cpu({"library", 5.5, 3.9}), (Assignment{"cpu"}));
}

TEST(Assignment, FollowsNames) {
  EXPECT_EQ(assign_by_name("gpu", "gpu", 0), (Assignment{"gpu"}));
  EXPECT_EQ(assign_by_name("gpu", "gpu", 0.25), (Assignment{"gpu", "cpu", 4, false}));
  EXPECT_EQ(assign_by_name("gpu", "cpu", 0.25), (Assignment{"cpu", "gpu", 12, true}));
  EXPECT_EQ(assign_by_name("cpu", "gpu", 0), (Assignment{"gpu", "cpu", 16, true}));
  EXPECT_THAT([] { assign_by_name("one", "other", 0.5); }, throws_error(ErrorKind::invalid_argument, "cannot share"));
}

}  // namespace
}  // namespace fluister
