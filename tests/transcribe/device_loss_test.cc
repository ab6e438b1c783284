#include <gmock/gmock.h>
#if !defined(_WIN32)
#include <sys/resource.h>
#endif

#include <cstdlib>
#include <filesystem>

#include "fluister/stages.h"
#include "support/temporary_folder.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

// As in an application: there is no helper, and onednn:gpu is tests/support/faulty_device.cc.
class DeviceInProcess : public testing::Test {
 protected:
  DeviceInProcess() {
    set_environment_variable("FLUISTER_MODULES", std::filesystem::path(FLUISTER_FAULTY_DEVICE).parent_path().string());
    options.cache_folder = folder.path();
    options.on_note = options.on_warning = [this](std::string_view text) { messages += text; };
  }
  ~DeviceInProcess() override { set_environment_variable("FLUISTER_MODULES", "none"); }

  Model load(const char* fault, bool retest) {
    set_environment_variable("FAULT", fault);
    options.retest_devices = retest;
    return Model(resolve_model("tiny"), options);
  }

  TemporaryFolder folder;
  ModelOptions options;
  std::string messages;
};

TEST_F(DeviceInProcess, ACrashHappensOnlyOnce) {
#if !defined(_WIN32)
  const rlimit no_core_file = {};
  setrlimit(RLIMIT_CORE, &no_core_file);
#endif
  // On Windows the child runs this test from the start, and would have a folder of its own.
  constexpr const char* kFolder = "FOLDER_OF_PARENT";
  if (environment_variable(kFolder).empty()) set_environment_variable(kFolder, folder.path().string());
  options.cache_folder = environment_variable(kFolder);
  EXPECT_DEATH(load("crash", true), "");
  set_environment_variable(kFolder, "");
  const Transcript transcript = transcribe(load("crash", false), "list.opus", {.beam_size = 1, .temperatures = {0}});
  EXPECT_THAT(messages, testing::HasSubstr("Not using onednn:gpu: The program crashed"));
  EXPECT_EQ(transcript.placement.encode, "cpu");
}

TEST_F(DeviceInProcess, NothingIsRiskedIfACrashCouldNotBeRemembered) {
  options.cache_folder = folder.write("a file", "") / "cache";
  options.device.helper = "/bin/true";
  EXPECT_EQ(load("crash", true).encode_device().name, "cpu");
  EXPECT_THAT(messages, testing::HasSubstr("No helper can be started"));
  EXPECT_THAT(messages, testing::HasSubstr("Could not test onednn:gpu"));
}

TEST_F(DeviceInProcess, StagesGoOnWhereTheyWere) {
  const auto last_logits = [&](const Model& model) {
    Stages stages(model, options.on_warning);
    stages.set_samples(samples_of("word.opus"));
    stages.encode();
    std::span<const float> logits;
    for (Token token = 0; token < 50; ++token) logits = stages.decode({&token, 1}, token);
    return std::vector(logits.begin(), logits.end());
  };
  const Model model = load("vanish", true);
  ASSERT_EQ(model.decode_device().name, "onednn:gpu");
  const std::vector<float> found = last_logits(model);
  EXPECT_EQ(model.decode_device().name, "cpu");
  EXPECT_THAT(messages, testing::HasSubstr("Giving up onednn:gpu"));
  EXPECT_EQ(found, last_logits(model));
}

}  // namespace
}  // namespace fluister
