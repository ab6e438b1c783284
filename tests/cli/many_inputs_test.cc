// Inputs that are transcribed at the same time, with the model tiny.

#include <fmt/core.h>

#include <csignal>

#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

class ManyInputs : public CommandLine, public testing::WithParamInterface<std::string> {};

TEST_P(ManyInputs, SeveralInputsGiveTheSameResultsAsSeparateRunsInOrder) {
  for (const std::string name : {"list.opus", "sample.opus"}) folder.write(name, clip(name));
  folder.write("broken.wav", wav_that_breaks_late());
  const std::string command = kQuick + "-l auto -q -f json -o out " + GetParam();

  std::string names;
  std::string expected;
  for (const std::string name : {"list.opus", "word.opus", "broken.wav", "sample.opus"}) {
    names += " " + name;
    expected += fmt::format("==> {} <==\n{}", name, run(fmt::format("{} {} 2>&1", command, name)).output);
  }
  ASSERT_THAT(expected, ContainsRegex("castle.*Yes.*garden.*error: broken.wav.*bread"));

  std::filesystem::rename(folder / "out", folder / "alone");

  const Outcome outcome = run(command + names + " 2>&1");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.output, expected);
  ASSERT_THAT(files_in("out"),
              ElementsAre(".broken.journal", "broken.partial.json", "list.json", "sample.json", "word.json"));
  std::filesystem::remove(folder / "out/.broken.journal");
  for (const std::string& name : files_in("out")) EXPECT_EQ(contents("out/" + name), contents("alone/" + name));
}

INSTANTIATE_TEST_SUITE_P(Modes, ManyInputs, testing::Values("", "--sequential --no-vad"));

TEST_F(CommandLine, SeveralInputsReportOnlyTheOverallSpeed) {
  const Outcome outcome = run(kQuick + R"(-l auto word.opus "$CLIPS/sample.opus" 2>&1)");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, ContainsRegex("word.opus <==\n.*Detected.*Yes.*word.opus: 0.5 s of audio\n"
                                            "==> .*Detected.*bread.*sample.opus: 9.5 s of audio\n"
                                            "In all, 2 inputs: 10.0 s of audio in [^\n]*x real time\n"
                                            "The transcript was only printed"));
}

TEST_F(CommandLine, FewOfManyInputsAreOpenAtOnce) {
  folder.write("silence.wav", float_wav(std::vector<float>(kSampleRate / 10)));
  const Outcome outcome = run("ulimit -n 30; " + kQuick + "-q $(yes silence.wav | head -n 200) word.opus");
  EXPECT_EQ(outcome.errors, "");
  EXPECT_EQ(count_of("==> silence.wav <==\n", outcome.output), 200);
  EXPECT_THAT(outcome.output, HasSubstr("] Yes"));
}

TEST_F(CommandLine, AnInterruptionKeepsALaterInputThatHasAlreadyFinished) {
  Shell shell(folder.path(), "exec " + kQuick + "--sequential --no-vad -o out - word.opus");
  // The pipe stays open. Its first two windows take longer than the other input, which is one word.
  shell.feed(clip("list.opus"));
  ASSERT_TRUE(shell.wait_until([&] { return count_of("camera", shell.output()) > 0; }));
  EXPECT_EQ(count_of("word.opus", shell.output()), 0);
  shell.send(SIGINT);
  shell.wait_until([] { return false; });
  const Outcome outcome = shell.finish();
  EXPECT_EQ(outcome.exit_code, -SIGINT);
  EXPECT_THAT(outcome.output, ContainsRegex("camera.*==> word.opus <==\n.*Yes"));
  ASSERT_THAT(files_in("out"), ElementsAre(".stdin.journal", "stdin.partial.txt", "word.txt"));
  EXPECT_THAT(contents("out/word.txt"), StartsWith("Yes"));
}

TEST_F(CommandLine, AnInterruptionWhileInputsAreOpenedGivesEachItsStatus) {
  folder.write("bad.wav", "text");
  folder.write("later.opus", clip("word.opus"));
  Shell shell(folder.path(), "exec " + kQuick + "-o out --status - word.opus bad.wav - later.opus");
  // After this output, the program waits for the pipe's first bytes.
  ASSERT_TRUE(shell.wait_until([&] { return !shell.output().empty(); }));
  shell.send(SIGINT);
  shell.wait_until([] { return false; });
  const Outcome outcome = shell.finish();
  EXPECT_EQ(outcome.exit_code, -SIGINT);
  EXPECT_EQ(count_of("\n", outcome.output), 4);
  EXPECT_THAT(outcome.output, StartsWith(R"({"input":"bad.wav","status":"failed")"));
  for (const std::string name : {"word.opus", "standard input", "later.opus"})
    EXPECT_THAT(outcome.output, HasSubstr(name + R"(","status":"interrupted")"));
}

TEST_F(CommandLine, AnUnusableStandardOutputAlsoStopsAnInputThatWaitsForData) {
  Shell shell(folder.path(), "exec " + kQuick + "-q -o - word.opus - >/dev/full");
  shell.feed(clip("list.opus"));
  shell.wait_until([] { return false; });  // Waits for the program to exit while the pipe is still open.
  const Outcome outcome = shell.finish();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, MatchesRegex("fluister: error: Cannot write to standard output[^\n]*\n"));
}

}  // namespace
}  // namespace fluister
