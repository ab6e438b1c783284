#include <fmt/core.h>

#include <csignal>

#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kTesting = "Testing which device";

std::string placement(const std::string& encode, const std::string& decode) {
  return fmt::format(R"("placement":{{"encode":"{}","decode":"{}"}})", encode, decode);
}

std::string without_placement(std::string json) {
  const std::size_t start = json.find(R"("placement")");
  return start == std::string::npos ? json : json.erase(start, json.find('}', start) - start);
}

// In these tests, onednn:gpu is tests/support/faulty_device.cc. It computes what cpu does, unless FAULT is set.
class AutomaticDevice : public CommandLine {
 protected:
  AutomaticDevice() {
    run("mkdir modules cache && cp '" FLUISTER_FAULTY_DEVICE
        "' modules/ && ln -s \"$FLUISTER_CACHE\"/*.prepared cache/");
  }

  static std::string with(const std::string& settings) {
    return "ulimit -c 0; FLUISTER_MODULES=modules FLUISTER_CACHE=cache " + settings + " ";
  }

  Outcome transcribe(const std::string& settings, const std::string& arguments) const {
    return run(with(settings) + kQuick + "-f json -o - " + arguments);
  }

  void expect_the_text_of_cpu(const Outcome& outcome, const std::string& file) const {
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    const std::string expected = transcribe("", "--device cpu " + file).output;
    EXPECT_THAT(expected, HasSubstr(R"("text":" )"));
    EXPECT_EQ(without_placement(outcome.output), without_placement(expected));
  }
};

TEST_F(AutomaticDevice, DevicesAreTestedDuringALongFileAndTheResultIsCached) {
  const Outcome first = transcribe("", "word.opus");
  EXPECT_THAT(first.errors, AllOf(HasSubstr("Model tiny on cpu "), Not(HasSubstr(kTesting))));
  EXPECT_THAT(first.output, HasSubstr(placement("cpu", "cpu")));

  // To detect the language, the first window is finished before the next begins.
  const Outcome long_file = transcribe("", "$CLIPS/list.opus -l auto");
  EXPECT_THAT(long_file.errors, AllOf(HasSubstr(kTesting), HasSubstr("Now encoding on onednn:gpu and decoding on")));
  EXPECT_THAT(long_file.output, HasSubstr(placement("cpu+onednn:gpu", "cpu+onednn:gpu")));
  expect_the_text_of_cpu(long_file, "$CLIPS/list.opus");

  const Outcome later = transcribe("", "word.opus");
  EXPECT_THAT(later.errors, AllOf(HasSubstr("Model tiny on onednn:gpu "), Not(HasSubstr(kTesting))));
  EXPECT_THAT(later.output, HasSubstr(placement("onednn:gpu", "onednn:gpu")));
}

TEST_F(AutomaticDevice, ACachedResultAppliesOnlyToTheTestedConditions) {
  const auto encoder = [&](const std::string& arguments) {
    const std::string json = transcribe("", "word.opus " + arguments).output;
    return json.find(R"("encode":"onednn:gpu")") != std::string::npos ? "gpu" : json.empty() ? "none" : "cpu";
  };
  EXPECT_STREQ(encoder("-t 2 --retest-devices"), "gpu");
  EXPECT_STREQ(encoder("-t 1"), "cpu");
  EXPECT_STREQ(encoder("-t 2 --device cpu"), "cpu");
  run("cp -a cache/devices results && truncate -s 50 cache/devices/*");
  EXPECT_STREQ(encoder("-t 2"), "cpu");
  run("cp -a results/* cache/devices/");
  EXPECT_STREQ(encoder("-t 2"), "gpu");
  EXPECT_STREQ(encoder("-t 2 --max-memory 2G"), "cpu");
  run("touch -d yesterday modules/*");
  EXPECT_STREQ(encoder("-t 2"), "cpu");
}

TEST_F(AutomaticDevice, EachGraphGoesToItsFastestDevice) {
  const Outcome mixed = transcribe("FAST=encode", "--retest-devices --verbose $CLIPS/sample.opus");
  EXPECT_THAT(mixed.errors, AllOf(HasSubstr("encodes on onednn:gpu "), HasSubstr("decodes on cpu "),
                                  HasSubstr("auto: skipping onednn:cpu")));
  EXPECT_THAT(mixed.output, HasSubstr(placement("onednn:gpu", "cpu")));
  expect_the_text_of_cpu(mixed, "$CLIPS/sample.opus");

  // The self-check takes three runs. Any window of the first batch may get the fourth.
  const Outcome lost = transcribe("FAULT=nan RUNS=4", "--padding full --merging off $CLIPS/list.opus");
  EXPECT_THAT(lost.output, testing::AnyOf(HasSubstr(placement("onednn:gpu+cpu", "cpu")),
                                          HasSubstr(placement("cpu+onednn:gpu", "cpu"))));
  expect_the_text_of_cpu(lost, "--padding full --merging off $CLIPS/list.opus");
}

TEST_F(AutomaticDevice, CtrlCDuringATestDoesNotMarkTheDeviceFaulty) {
  Shell shell(folder.path(), with("FAULT=hang") + "exec " + kQuick + "--retest-devices word.opus");
  ASSERT_TRUE(shell.wait_until([&] { return std::filesystem::exists(folder / "cache/devices"); }));
  shell.send(SIGINT);
  EXPECT_EQ(shell.finish().exit_code, -SIGINT);
  EXPECT_THAT(transcribe("", "--verbose word.opus").errors, HasSubstr("onednn:gpu has not been tested yet"));
}

TEST_F(AutomaticDevice, AKilledHelperDoesNotMarkTheDeviceFaulty) {
  const Outcome outcome = transcribe("FAULT=killed", "--retest-devices word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("Could not test onednn:gpu in this run"));
  EXPECT_THAT(transcribe("", "--verbose word.opus").errors, HasSubstr("onednn:gpu has not been tested yet"));
}

TEST_F(AutomaticDevice, ANamedDeviceIsNeverReplaced) {
  for (const auto& [settings, cause] : {std::pair("FAULT=vanish RUNS=8", "The device was lost."),
                                        {"FAULT=nan RUNS=8", "not finite"},
                                        {"FAULT=memory", "Out of memory"},
                                        {"FAULT='crash at start'", "onednn:gpu crashed"}}) {
    const Outcome outcome = transcribe(settings, "--device onednn:gpu $CLIPS/sample.opus");
    EXPECT_EQ(outcome.exit_code, 1) << settings;
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
    EXPECT_EQ(outcome.output, "");
  }
}

TEST_F(AutomaticDevice, ACrashIsListedAsTheCause) {
  const Outcome outcome = run(with("FAULT='crash at start'") + "fluister devices --verbose");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, HasSubstr("unusable  onednn:gpu: onednn:gpu crashed (Segmentation fault)"));
}

struct Fault {
  const char* name;
  const char* message;
  const char* clip;
  const char* flags = "";
  const char* verify_flags = "";
};

void PrintTo(const Fault& fault, std::ostream* stream) { *stream << fault.name; }

class FaultyDevice : public AutomaticDevice, public testing::WithParamInterface<Fault> {};

TEST_P(FaultyDevice, IsReportedLosesNoTextAndFailsVerify) {
  const auto [name, message, clip, flags, verify_flags] = GetParam();
  const std::string setting = fmt::format("FAULT={}", name);
  const Outcome outcome = transcribe(setting, fmt::format("--retest-devices {} {}", flags, clip));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("warning"), HasSubstr(message)));
  EXPECT_THAT(outcome.output, HasSubstr(R"(cpu"})"));
  expect_the_text_of_cpu(outcome, clip);

  const Outcome verified =
      run(with(setting) + fmt::format("fluister verify --device onednn:gpu {} {}", flags, verify_flags));
  EXPECT_EQ(verified.exit_code, 1);
  EXPECT_THAT(verified.output, HasSubstr("FAIL"));
}

INSTANTIATE_TEST_SUITE_P(
    All, FaultyDevice,
    testing::Values(Fault{"wrong", "Not using onednn:gpu: The onednn:gpu device computes wrongly", "word.opus"},
                    Fault{"subtle", "onednn:gpu computes wrongly: conv1d", "word.opus"},
                    Fault{"crash", "Not using onednn:gpu: onednn:gpu crashed", "word.opus"},
                    Fault{"hang", "onednn:gpu hung: it gave no answer in 18 s (--device-timeout allows more)",
                          "word.opus", "--device-timeout 3"},
                    Fault{"memory", "Giving up onednn:gpu", "word.opus", "", "-m tiny"},
                    Fault{"vanish", "done elsewhere. The device was lost.", "$CLIPS/list.opus"},
                    Fault{"nan", "done elsewhere. onednn:gpu returned values that are not finite", "$CLIPS/list.opus"}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace fluister
