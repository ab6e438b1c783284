#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "backends/checks/self_check.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/devices.h"
#include "backends/devices_under_test.h"
#include "backends/gpu/gpu_device.h"
#include "backends/gpu/variant_log.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// These tests use whichever driver is installed. The op suite runs on that driver too.
class Gpu : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Device> make(const std::map<std::string, std::string>& settings = {}) const {
    DeviceOptions own = options;
    for (const auto& [key, value] : settings) own.settings[key] = value;
    return make_device(own);
  }

  DeviceOptions options = plain_gpu(GetParam());
};

constexpr ProductShape kProduct = {300, 200, 330};

TEST_P(Gpu, SplitWeightsShortSubmissionsAndStagingChangeNoResult) {
  const auto whole = make();
  const std::vector<float> expected = linear_trial(*whole, kProduct).run();
  EXPECT_EQ(whole->counts().dispatches, 2);
  EXPECT_EQ(whole->counts().submissions, 1);

  // Six panels of 17,664 bytes.
  const auto split = make({{"split", "40000"}});
  EXPECT_EQ(linear_trial(*split, kProduct).run(), expected);
  EXPECT_EQ(split->counts().dispatches, 1 + 3);

  // At 20 million multiply-adds a second, this is 1.5 s of work.
  const auto slow = make({{"speed", "20"}});
  EXPECT_EQ(linear_trial(*slow, kProduct).run(), expected);
  EXPECT_GE(slow->counts().submissions, 15);

  EXPECT_EQ(linear_trial(*make({{"memory", "staged"}}), kProduct).run(), expected);
}

TEST_P(Gpu, ActivationsOfDifferentWidthsShareOneBuffer) {
  constexpr int kRows = 1024;
  constexpr int kNarrow = 64;
  constexpr int kWidest = 2048;
  const auto make_trial = [](Device& device) {
    Sampler sample;
    GraphBuilder g;
    Value narrow = g.input({kRows, kNarrow});
    for (const int wide : {kWidest - 128, kWidest, kWidest - 64}) {
      narrow = g.linear(g.linear(narrow, sample.affine(wide, kNarrow)), sample.affine(kNarrow, wide));
    }
    Trial trial(device, g.finish(), kRows);
    trial.input = sample.values(kRows * kNarrow);
    return trial;
  };
  const auto device = make();
  const std::uint64_t before = device->counts().memory;
  EXPECT_TRUE(
      passes({.prepare = make_trial, .judge = typically_within(std::sqrt(6) * product_error(Precision::int8, kWidest))},
             *device));
  EXPECT_LT(device->counts().memory - before, 2 * sizeof(float) * kRows * kWidest);
}

TEST_P(Gpu, AttentionSurvivesShortSubmissions) {
  const auto slow = make({{"speed", "1"}});
  for (const OpCase& one : ragged_cases(Precision::int8)) {
    if (one.op.find("attention") != std::string::npos) {
      EXPECT_TRUE(passes(one, *slow));
    }
  }
}

TEST_P(Gpu, DecoderStepsWithDifferentRowsAndMasksReuseTheRecordedCommands) {
  const auto device = make();
  Trial trial = self_attention_trial(*device, {10, 139, 2});
  const std::vector<float> expected = trial.run();
  const std::int64_t recordings = device->counts().recordings;

  constexpr int kRows = 3;
  trial.input.resize(kRows * 2 * kTrialHeadSize);
  trial.output.resize(trial.input.size());
  trial.groups.front().rows = kRows;
  trial.groups.front().visible = std::span(trial.visible).first(kRows * 139);
  EXPECT_EQ(trial.run(), std::vector(expected.begin(), expected.begin() + std::ssize(trial.output)));
  EXPECT_EQ(device->counts().recordings, recordings);
}

TEST_P(Gpu, CancellingARunningProgramLeavesItUsable) {
  const auto device = make({{"speed", "1"}});
  Trial trial = linear_trial(*device, {1000, 256, 256});
  const std::vector<float> expected = trial.run();
  Cancellation cancellation;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    cancellation.request();
  });
  EXPECT_THAT(
      [&] {
        while (true) trial.run(&cancellation);
      },
      throws_error(ErrorKind::cancelled, "Cancelled"));
  EXPECT_EQ(trial.run(), expected);
}

TEST_P(Gpu, DamagedCachedKernelsAreCompiledAgain) {
  const TemporaryFolder folder;
  options.cache_folder = folder.path();
  self_check(*make());
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  ASSERT_THAT(files, testing::Not(testing::IsEmpty()));
  self_check(*make());
  for (const fs::path& file : files) std::fstream(file).seekp(30) << "damage";
  EXPECT_NO_THROW(self_check(*make()));
}

TEST_P(Gpu, RefusesUnknownOptionsPrecisionsAndGpuNumbers) {
  EXPECT_THAT(
      [&] {
        make({{"products", "quick"}});
      },
      throws_error(ErrorKind::invalid_argument, "Choose from: plain-16x4, "));
  EXPECT_THAT([&] { make({{"tile", "1"}}); }, throws_error(ErrorKind::invalid_argument, "no device option 'tile'"));
  EXPECT_THAT([&] { make({{"speed", "0"}}); }, throws_error(ErrorKind::invalid_argument, "above 0"));
  options.precision = Precision::float32;
  EXPECT_THAT([&] { make(); }, throws_error(ErrorKind::device, "int8 only"));
  options = plain_gpu(GetParam() + ":9");
  EXPECT_THAT([&] { make(); }, throws_error(ErrorKind::device, "numbered from 0"));
  for (const char* number : {":", ":-1", ":01", ":1x"}) {
    options.name = GetParam() + number;
    EXPECT_THAT([&] { make(); }, throws_error(ErrorKind::invalid_argument, "There is no device"));
  }
}

TEST_P(Gpu, SharesPreparedWeightsWithNoOtherGpu) {
  const std::string own = make()->prepared_format();
  EXPECT_EQ(make_device(plain_gpu(GetParam() + ":0"))->prepared_format(), own);
  for (const std::string other : {FLUISTER_GPU_APIS}) {
    EXPECT_EQ(make_device(plain_gpu(other))->prepared_format() == own, other == GetParam()) << other;
  }
}

// It computes nothing, and notes the fewest workgroups of any matmul.
class CountingDriver final : public gpu::Driver {
 public:
  static inline int fewest_workgroups = 0;

  const DeviceInfo& info() const override { return info_; }
  const gpu::Abilities& abilities() const override { return abilities_; }
  std::uint64_t memory_in_use() const override { return 0; }
  std::unique_ptr<gpu::Buffer> allocate(std::size_t, gpu::Access) override { return std::make_unique<NoBuffer>(); }

  void run(std::span<const gpu::Launch> launches, const Cancellation*) override {
    fewest_workgroups = std::numeric_limits<int>::max();
    for (const gpu::Launch& launch : launches) {
      if (launch.kernel.code == gpu::Code::rows) continue;
      fewest_workgroups = std::min(fewest_workgroups, launch.groups[0] * launch.groups[1] * launch.groups[2]);
    }
  }

 private:
  struct NoBuffer final : gpu::Buffer {
    void write(std::size_t, const std::function<void(std::byte*)>&) override {}
    void read(std::size_t, const std::function<void(const std::byte*)>&) const override {}
  };

  DeviceInfo info_ = {.name = "vulkan", .precision = Precision::int8};
  gpu::Abilities abilities_ = {.most_threads = 256, .shared_bytes = 1 << 15, .largest_buffer = 1 << 30, .dot = true};
};

TEST(GpuLaunches, EveryMatmulOfSmallsDecoderHasAtLeast96Workgroups) {
  for (const char* steps : {"plain-64", "dot-256"}) {
    DeviceRequest request = {
        .name = "vulkan", .threads = 1, .kernels = cpu::choose_kernels(""), .settings = plain_gpu("vulkan").settings};
    request.settings["steps"] = steps;
    const auto device =
        gpu::make_gpu_device(request, [](const DeviceRequest&, const gpu::Settings&) -> std::unique_ptr<gpu::Driver> {
          return std::make_unique<CountingDriver>();
        });
    for (const ProductShape shape : {ProductShape{1, 768, 768}, {1, 768, 2304}, {1, 768, 3072}, {1, 3072, 768}}) {
      linear_trial(*device, shape).run();
      EXPECT_THAT(CountingDriver::fewest_workgroups, testing::AllOf(testing::Ge(96), testing::Le(192))) << steps;
    }
  }
}

TEST(VariantLog, AVariantThatWasBegunButNotEndedHasFailedAtTheNextStart) {
  const TemporaryFolder folder;
  const KeptFiles files(folder.path(), "gpus", "driver");
  const DeviceRequest request = {.kernels = cpu::choose_kernels("")};
  gpu::VariantLog first(request);
  first.open(files);
  first.begin("products=good");
  first.end();
  first.begin("products=bad");
  for (int start = 0; start < 2; ++start) {
    gpu::VariantLog later(request);
    later.open(files);
    EXPECT_TRUE(later.has_failed("products=bad"));
    EXPECT_FALSE(later.has_failed("products=good"));
  }
}

INSTANTIATE_TEST_SUITE_P(All, Gpu, testing::Values(FLUISTER_GPU_APIS), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fluister
