#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// In these tests, onednn:gpu is tests/support/simulated_gpu.cc, whose results are bit-identical to cpu's.
class MixedDevices : public CommandLine {
 protected:
  MixedDevices() {
    run("mkdir modules cache && cp '" FLUISTER_SIMULATED_GPU
        "' modules/ && ln -s \"$FLUISTER_CACHE\"/*.prepared cache/");
    run("ffmpeg -stream_loop 1 -i $CLIPS/list.opus -ar 16000 long.wav");
    prelude = "export FLUISTER_MODULES=modules FLUISTER_CACHE=cache; ";
  }

  // The returned output is the subtitles, which hold both the words and their times.
  Outcome transcribe(const std::string& settings, const std::string& flags) const {
    Outcome outcome = run(settings + " " + kQuick + "long.wav -t 1 --word-timestamps -f srt,json " + flags);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    outcome.output = contents("long.srt");
    return outcome;
  }

  // Replaces the measured speeds in the cache with these, because a test cannot rely on timings.
  void remember(const std::string& encode_speed, const std::string& decode_speed,
                const std::string& settings = "") const {
    run(settings + " " + kQuick + "-t 1 --retest-devices word.opus");
    run(R"(sed -i -E 's/("cpu_decode_time": )[^,]*/\11/; s/("encode_speed": )[^,]*/\1)" + encode_speed +
        R"(/; s/("decode_speed": )[^,]*/\1)" + decode_speed + "/' cache/devices/onednn-gpu-*");
  }

  std::string placement() const {
    const std::string json = contents("long.json");
    const std::size_t start = json.find(R"({"encode")");
    return json.substr(start, json.find('}', start) + 1 - start);
  }
};

TEST_F(MixedDevices, EveryPlacementGivesTheSameText) {
  const std::string expected = transcribe("", "--device cpu").output;
  ASSERT_THAT(expected, HasSubstr("00:02:"));
  for (const auto& [flags, where] :
       {std::pair("--encoder-device onednn:gpu --decoder-device cpu", R"({"encode":"onednn:gpu","decode":"cpu"})"),
        {"--device cpu --decoder-device onednn:gpu", R"({"encode":"cpu","decode":"onednn:gpu"})"},
        {"--device onednn:gpu --cpu-share 0.5", R"({"encode":"onednn:gpu+cpu","decode":"onednn:gpu"})"}}) {
    EXPECT_EQ(transcribe("", flags).output, expected) << flags;
    EXPECT_EQ(placement(), where);
  }
}

TEST_F(MixedDevices, AWeakGpuGetsItsShareAndLosingItLosesNoWords) {
  const std::string expected = transcribe("", "--device cpu").output;
  remember("0.5", "0.1");
  const Outcome shared = transcribe("", "");
  EXPECT_THAT(shared.errors, AllOf(HasSubstr("Of every 16 windows, onednn:gpu encodes 10"), Not(HasSubstr("warning"))));
  EXPECT_EQ(shared.output, expected);
  EXPECT_EQ(placement(), R"({"encode":"cpu+onednn:gpu","decode":"cpu"})");

  const Outcome lost = transcribe("LOST_AT=2", "");
  EXPECT_EQ(count_of("Giving up onednn:gpu", lost.errors), 1);
  EXPECT_EQ(lost.output, expected);

  EXPECT_THAT(run(kQuick + "-t 1 word.opus --cpu-share 0.75").errors, HasSubstr("onednn:gpu encodes 4"));
}

TEST_F(MixedDevices, ACachedResultForOtherHardwareIsIgnored) {
  remember("9", "9");
  run(R"(sed -i -E 's/("hardware": ")/\1Another /' cache/devices/onednn-gpu-*)");
  EXPECT_THAT(run(kQuick + "-t 1 word.opus").errors, AllOf(HasSubstr("was tested"), HasSubstr("Model tiny on cpu ")));
}

TEST_F(MixedDevices, LosingTheDecoderLosesNoWords) {
  const std::string expected = transcribe("", "--device cpu").output;
  remember("2", "3");
  // To detect the language, the first window is finished before the next begins.
  const Outcome lost = transcribe("LOST_AT=3", "-l auto");
  EXPECT_THAT(lost.errors, AllOf(HasSubstr("Of every 16 windows, cpu encodes"), HasSubstr("Giving up onednn:gpu")));
  EXPECT_THAT(placement(), HasSubstr(R"("decode":"onednn:gpu+cpu")"));
  EXPECT_EQ(lost.output, expected);
}

TEST_F(MixedDevices, ANamedDeviceIsNeverReplaced) {
  const Outcome outcome = run("LOST_AT=3 " + kQuick + "long.wav --encoder-device onednn:gpu --decoder-device cpu");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("The device was lost."));
}

TEST_F(MixedDevices, AGpuWithTooLittleMemoryIsNotChosen) {
  remember("9", "9", "MEMORY=1000000");
  EXPECT_THAT(run(kQuick + "-t 1 word.opus").errors, HasSubstr("Model tiny on cpu "));
}

TEST_F(MixedDevices, ImpossibleDeviceCombinationsAreRefused) {
  for (const auto& [flags, cause] : {std::pair("--cpu-share 1.5", "from 0 to 1"),
                                     {"--encoder-device gpu", "There is no device 'gpu'"},
                                     {"--encoder-device onednn:gpu --max-memory 2G", "with two devices"},
                                     {"--device-option products", "KEY=VALUE"},
                                     {"--device-option speed=1", "is for vulkan, opencl or"}}) {
    const Outcome outcome = run(kQuick + "word.opus " + flags);
    EXPECT_EQ(outcome.exit_code, 2) << flags;
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace fluister
