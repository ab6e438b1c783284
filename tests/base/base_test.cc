#include <array>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/files.h"
#include "base/free_memory.h"
#include "base/half.h"
#include "base/memory.h"
#include "base/processors.h"
#include "base/system.h"
#include "base/thread_pool.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

TEST(Half, HasTheValuesOfTheStandard) {
  EXPECT_EQ(to_float(Half{0x3c00}), 1.0f);
  EXPECT_EQ(to_float(Half{0xc100}), -2.5f);
  EXPECT_EQ(to_float(Half{0x0001}), 0x1p-24f);
  EXPECT_EQ(to_float(Half{0x7bff}), kLargestHalf);
  EXPECT_EQ(to_float(Half{0xfc00}), -std::numeric_limits<float>::infinity());
  EXPECT_TRUE(std::isnan(to_float(to_half(std::numeric_limits<float>::quiet_NaN()))));
  EXPECT_EQ(to_half(1e9f), Half{0x7c00});
}

TEST(Half, RoundsToNearestAndTiesToEven) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const auto low = static_cast<Half>(bits);
    const auto high = static_cast<Half>(bits + 1);
    const float middle = (to_float(low) + to_float(high)) / 2;
    ASSERT_EQ(to_half(to_float(low)), low);
    ASSERT_EQ(to_half(std::nextafter(middle, 0.0f)), low);
    ASSERT_EQ(to_half(middle), bits % 2 == 0 ? low : high);
    ASSERT_EQ(to_half(std::nextafter(middle, kLargestHalf)), high);
  }
}

TEST(ThreadPool, RunsEachTaskOnce) {
  ThreadPool pool(4);
  for (int round = 0; round < 300; ++round) {
    std::vector<int> runs(round % 23);
    std::array<int, 4> by_thread{};
    pool.for_each(round % 23, [&](int index, int thread) {
      ++runs[index];
      ++by_thread.at(thread);
    });
    ASSERT_THAT(runs, testing::Each(1));
    ASSERT_EQ(by_thread[0] + by_thread[1] + by_thread[2] + by_thread[3], round % 23);
  }
}

TEST(ThreadPool, WakesWorkersThatFellAsleep) {
  ThreadPool pool(3);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::atomic<int> arrived = 0;
  // No task ends before all have begun, so each needs a thread of its own.
  pool.for_each(3, [&](int, int) {
    for (++arrived; arrived < 3;) std::this_thread::yield();
  });
  EXPECT_EQ(arrived, 3);
}

TEST(ThreadPool, PassesOnAnErrorAndStillWorks) {
  ThreadPool pool(3);
  const auto failing = [](int index, int) {
    if (index % 10 == 7) fail(ErrorKind::device, "task failed");
  };
  EXPECT_THAT([&] { pool.for_each(100, failing); }, throws_error(ErrorKind::device, "task failed"));
  std::atomic<int> sum = 0;
  pool.for_each(10, [&](int index, int) { sum += index; });
  EXPECT_EQ(sum, 45);
}

class UsableCores : public testing::Test {
 protected:
  // Four cores of two threads each.
  UsableCores() {
    for (int processor = 0; processor < 8; ++processor) {
      root.write(fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", processor),
                 fmt::format("{},{}\n", processor % 4, processor % 4 + 4));
    }
  }

  TemporaryFolder root;
  const std::vector<int> all = {0, 1, 2, 3, 4, 5, 6, 7};
};

TEST_F(UsableCores, CountsPhysicalCoresThatWeMayUse) {
  EXPECT_EQ(usable_cores(all, root.path()), 4);
  EXPECT_EQ(usable_cores(std::vector{0, 4, 5}, root.path()), 2);
}

TEST_F(UsableCores, KeepsWithinTheTightestQuota) {
  root.write("proc/self/cgroup", "0::/pods/mine\n");
  root.write("sys/fs/cgroup/pods/mine/cpu.max", "max 100000\n");
  EXPECT_EQ(usable_cores(all, root.path()), 4);
  root.write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(usable_cores(all, root.path()), 2);
  root.write("sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(usable_cores(all, root.path()), 1);
}

TEST_F(UsableCores, ReadsVersion1ControlGroups) {
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/mine\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(usable_cores(all, root.path()), 4);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(usable_cores(all, root.path()), 3);
}

std::vector<Core> phone(const std::vector<int>& capacities) {
  const TemporaryFolder root;
  std::vector<int> processors;
  for (const int capacity : capacities) {
    root.write(fmt::format("sys/devices/system/cpu/cpu{}/cpu_capacity", processors.size()), std::to_string(capacity));
    processors.push_back(static_cast<int>(processors.size()));
  }
  return cores_of(processors, root.path());
}

TEST(ThreadPlacement, LeavesOutLittleCoresThatAddLittle) {
  const std::vector<Core> cores = phone({380, 380, 380, 380, 870, 870, 870, 1024});
  EXPECT_EQ(worthwhile_cores(cores).size(), 4);
  EXPECT_EQ(place_thread(cores, 4, 1).value().allowed, (std::vector{7, 4, 5, 6}));
  EXPECT_EQ(place_thread(cores, 2, 1).value().allowed, (std::vector{7, 4, 5, 6}));
  // The user asked for more threads than there are fast cores.
  EXPECT_TRUE(place_thread(cores, 5, 4).value().allowed.empty());
}

TEST(ThreadPlacement, KeepsLittleCoresThatGiveMuchOfTheTotalSpeed) {
  const std::vector<Core> cores = phone({380, 380, 380, 380, 380, 380, 1024, 1024});
  EXPECT_EQ(worthwhile_cores(cores).size(), 8);
  const ThreadPlacement second = place_thread(cores, 8, 1).value();
  EXPECT_EQ(second.preferred.processors, std::vector{7});
  EXPECT_TRUE(second.allowed.empty());
}

TEST(ThreadPlacement, LeavesEqualCoresToTheSystem) {
  EXPECT_FALSE(place_thread(phone({1024, 1024, 1024}), 3, 1));
  EXPECT_FALSE(place_thread({}, 3, 1));
}

TEST(ThreadPlacement, FillsEveryProcessorGroup) {
  const std::vector<Core> cores = {{{0, 1}, 0}, {{2, 3}, 0}, {{0, 1}, 1}};
  EXPECT_EQ(place_thread(cores, 3, 1).value().allowed, (std::vector{0, 1, 2, 3}));
  const ThreadPlacement third = place_thread(cores, 3, 2).value();
  EXPECT_EQ(third.preferred.group, 1);
  EXPECT_EQ(third.allowed, (std::vector{0, 1}));
}

TEST(ThreadPlacement, AMovedThreadSeesOnlyItsCores) {
  const std::vector<Core> cores = allowed_cores();
  if (cores.size() < 2 || kOnWindows) GTEST_SKIP() << "It needs two cores, and an affinity that is the thread's own.";
  std::thread([&] {
    move_this_thread({cores.back(), cores.back().processors});
    ASSERT_EQ(allowed_cores().size(), 1);
    EXPECT_EQ(allowed_cores().front().processors, cores.back().processors);
  }).join();
  EXPECT_EQ(allowed_cores().size(), cores.size());
}

TEST(FreeMemory, IsWhatTheSystemAndTheTightestContainerLeave) {
  const TemporaryFolder root;
  EXPECT_EQ(free_memory(root.path()).system, std::nullopt);
  root.write("proc/meminfo", "MemTotal:  900 kB\nMemAvailable:   500 kB\nSwapFree:  3 kB\n");
  root.write("proc/self/cgroup", "0::/pods/mine\n");
  root.write("sys/fs/cgroup/pods/mine/memory.max", "max\n");
  EXPECT_THAT(free_memory(root.path()), testing::FieldsAre(512000u, 3072u, std::nullopt));

  root.write("sys/fs/cgroup/pods/memory.max", "9000\n");
  root.write("sys/fs/cgroup/pods/memory.stat", "anon_thp 1\nanon 2000\nfile 6000\n");
  EXPECT_EQ(free_memory(root.path()).container, 7000u);

  root.write("proc/self/cgroup", "4:memory:/docker/mine\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "800\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "rss 5\ntotal_rss 300\n");
  EXPECT_EQ(free_memory(root.path()).container, 500u);
}

TEST(AtomicFile, ReplacesAFileOnlyWhenCommitted) {
  const TemporaryFolder folder;
  const auto path = folder.write("notes.txt", "old");
  AtomicFile(path).write("lost");
  EXPECT_EQ(read_file(path, 10), "old");

  AtomicFile file(path);
  file.write("new");
  file.commit();
  EXPECT_EQ(read_file(path, 10), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(AtomicFile, RespectsTheOldFilesPermissions) {
  using std::filesystem::perms;
  const TemporaryFolder folder;
  const auto path = folder.write("notes.txt", "old");
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write);
  const perms before = std::filesystem::status(path).permissions();
  AtomicFile(path).commit();
  EXPECT_EQ(std::filesystem::status(path).permissions(), before);

  std::filesystem::permissions(path, perms::owner_read);
  EXPECT_THAT([&] { AtomicFile{path}; }, throws_error(ErrorKind::file, "read-only"));
  std::filesystem::permissions(path, before);
}

TEST(InputFile, NamesWhatIsWrong) {
  const TemporaryFolder folder;
  const auto path = folder.write("short", "abc");
  std::array<std::byte, 4> bytes{};
  EXPECT_THAT([&] { InputFile(path).read(0, bytes); }, throws_error(ErrorKind::file, "ends before byte 4"));
  EXPECT_THAT([&] { read_file(path, 2); }, throws_error(ErrorKind::file, "the limit is 2"));
  EXPECT_THAT([&] { read_file(folder.path(), 9); }, throws_error(ErrorKind::file, "not a regular file"));
  EXPECT_THAT([&] { read_file(folder / "missing", 9); },
              throws_error(ErrorKind::file, std::make_error_code(std::errc::no_such_file_or_directory).message()));
}

TEST(Arena, GivesAlignedMemoryThatDoesNotOverlap) {
  Arena arena;
  std::vector<std::span<std::byte>> parts;
  for (std::size_t size = 1; size < 5000; size += 137) {
    parts.emplace_back(arena.allocate(size), size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(parts.back().data()) % 64, 0u);
    std::fill(parts.back().begin(), parts.back().end(), static_cast<std::byte>(size));
  }
  for (const std::span part : parts) {
    EXPECT_EQ(std::count(part.begin(), part.end(), static_cast<std::byte>(part.size())), std::ssize(part));
  }
}

}  // namespace
}  // namespace fluister
