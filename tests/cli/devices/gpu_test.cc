#include <fmt/core.h>

#include "cli/command_line_fixture.h"
#include "support/random_model.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string kPlain =
    " --device-option products=plain-64x8 --device-option attention=plain-16x4 "
    "--device-option steps=plain-64 --device-option speed=5000 ";

// These tests run on whichever driver is installed.
class GpuCommandLine : public CommandLine, public testing::WithParamInterface<std::string> {
 protected:
  GpuCommandLine() { prelude = "unset VK_ICD_FILENAMES OCL_ICD_VENDORS; "; }

  const std::string& gpu = GetParam();
};

TEST_P(GpuCommandLine, GivesTheWordsOfCpuAloneAndInBothDirections) {
  const std::string command = kQuick + "$CLIPS/sample.opus --word-timestamps -f txt,json ";
  run(command + "--device cpu");
  const std::string expected = contents("sample.txt");
  ASSERT_THAT(expected, HasSubstr("bread for the children"));
  for (const auto& [encoder, decoder] : {std::pair<std::string, std::string>(gpu, gpu), {gpu, "cpu"}, {"cpu", gpu}}) {
    const Outcome outcome =
        run(fmt::format("{}{}--encoder-device {} --decoder-device {}", command, kPlain, encoder, decoder));
    ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
    EXPECT_EQ(contents("sample.txt"), expected);
    EXPECT_THAT(contents("sample.json"),
                AllOf(HasSubstr(fmt::format(R"("encode":"{}","decode":"{}")", encoder, decoder)),
                      ContainsRegex(R"("word":" water","start":4\.[0-3])")));
  }
}

TEST_P(GpuCommandLine, BatchingDoesNotChangeAClipsResult) {
  const std::string command = "fluister -m tiny -l en -f json --word-timestamps --device " + gpu + kPlain;
  run(command + "word.opus -o alone");
  const Outcome outcome =
      run("mkdir in && for n in 1 2 3 4 5; do cp word.opus in/$n.opus; done && " + command + "in -o all --timings");
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("Dispatches"), HasSubstr("Memory on the GPU")));
  ASSERT_THAT(contents("alone/word.json"), HasSubstr("Yes"));
  for (const char* name : {"all/1.json", "all/5.json"}) EXPECT_EQ(contents(name), contents("alone/word.json"));
}

TEST_P(GpuCommandLine, AnotherVariantPreparesItsOwnWeights) {
  Dimensions dimensions = kMiniatureDimensions;
  dimensions.decoder.positions = 16;  // Keeps the random model's output short.
  write_test_model(random_checkpoint(dimensions), folder / "model.bin");
  const std::string command =
      "FLUISTER_CACHE=cache fluister -m model.bin -l en --beam-size 1 word.opus --device " + gpu + kPlain;
  EXPECT_THAT(run(command).errors, HasSubstr("Preparing"));
  EXPECT_THAT(run(command).errors, Not(HasSubstr("Preparing")));
  EXPECT_THAT(run(command + "--device-option steps=plain-128").errors, HasSubstr("made by another version"));
}

TEST_P(GpuCommandLine, IsListedWithItsVariants) {
  const Outcome outcome = run("fluister devices --json" + kPlain);
  EXPECT_THAT(outcome.output, ContainsRegex(R"("name":")" + gpu +
                                            R"(","hardware":[^}]*"products":\["plain-16x4",[^}]*},"usable":true)"));
}

TEST_P(GpuCommandLine, WithoutADriverAutoUsesCpuAndSaysWhy) {
  prelude.clear();
  const Outcome automatic = run("FLUISTER_CACHE=cache " + kQuick + "--retest-devices --verbose word.opus");
  EXPECT_THAT(automatic.output, HasSubstr("Yes"));
  EXPECT_THAT(automatic.errors, HasSubstr("Model tiny on cpu"));
  EXPECT_THAT(automatic.errors,
              AllOf(ContainsRegex("auto: skipping " + gpu + ": [^\n]*driver"), Not(HasSubstr("warning"))));
  const Outcome named = run(kQuick + "word.opus --device " + gpu);
  EXPECT_EQ(named.exit_code, 1);
  EXPECT_THAT(named.errors, HasSubstr("Debian: "));
}

TEST_P(GpuCommandLine, WithoutALoaderAutoUsesCpuAndSaysWhy) {
  if (gpu == "opencl") GTEST_SKIP() << "Debian's FFmpeg does not start without that loader.";
  // The dynamic loader stops searching at the first file with the library's name, even an empty one.
  prelude = "mkdir lib; touch lib/libvulkan.so lib/libvulkan.so.1; ";
  const Outcome outcome =
      run("LD_LIBRARY_PATH=$PWD/lib FLUISTER_CACHE=cache " + kQuick + "--retest-devices --verbose word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, HasSubstr("Yes"));
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("Model tiny on cpu"), ContainsRegex("auto: skipping " + gpu + ": [^\n]*loader")));
}

INSTANTIATE_TEST_SUITE_P(All, GpuCommandLine, testing::Values(FLUISTER_GPU_APIS),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fluister
