// A small model with random weights, on whichever GPU driver is installed.

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>

#include "backends/devices.h"
#include "base/system.h"
#include "diagnostics/graph_checks.h"
#include "model/parakeet_files.h"
#include "support/temporary_folder.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

constexpr std::array kDriverVariables = {"VK_ICD_FILENAMES", "OCL_ICD_VENDORS"};

class ParakeetOnGpu : public testing::TestWithParam<std::string> {
 protected:
  // tiny_model.h hides all drivers.
  ParakeetOnGpu() {
    write_parakeet_hugging_face(path);
    for (const char* name : kDriverVariables) ::unsetenv(name);
  }
  ~ParakeetOnGpu() override {
    for (const char* name : kDriverVariables) set_environment_variable(name, "none");
  }

  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "model";
  const DeviceOptions gpu = {
      .name = GetParam(),
      .settings = {{"products", "plain-16x4"}, {"attention", "plain-16x4"}, {"steps", "plain-64"}, {"speed", "5000"}}};
};

TEST_P(ParakeetOnGpu, EachGraphComputesLikeTheReference) {
  for (const Check& check : check_graphs(parakeet::open_checkpoint(path), *make_device(gpu), nullptr))
    EXPECT_LE(check.error, check.allowed) << check.subject;
}

TEST_P(ParakeetOnGpu, TheGpuEncodesItsShareOfTheWindowsAndCpuDecodes) {
  const Samples list = samples_of("list.opus");
  const auto transcript_with = [&](std::optional<double> cpu_share) {
    ModelOptions options = {.device = gpu, .cache_folder = folder / "cache"};
    options.cpu_share = cpu_share;
    return transcribe(Model(path, options), joined({list, list}));
  };
  EXPECT_THAT(transcript_with({}).placement, testing::FieldsAre(gpu.name, "cpu"));
  const Transcript shared = transcript_with(0.5);
  EXPECT_THAT(shared.placement.encode, testing::AllOf(testing::HasSubstr(gpu.name), testing::HasSubstr("cpu")));
  EXPECT_THAT(shared.segments, testing::Not(testing::IsEmpty()));
  EXPECT_EQ(details_of(shared), details_of(transcript_with(0.5)));
}

INSTANTIATE_TEST_SUITE_P(All, ParakeetOnGpu, testing::Values(FLUISTER_GPU_APIS),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fluister
