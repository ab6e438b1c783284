// Whole runs with the model tiny, which the program downloads or finds in the standard cache.

#include <csignal>
#include <vector>

#include "cli/command_line_fixture.h"
#include "support/random_model.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

TEST_F(CommandLine, PrintsSegmentsAndWritesNoFileUnlessAsked) {
  const Outcome outcome = run(R"(fluister -m tiny "$CLIPS/sample.opus")");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, MatchesRegex("(\\[00:[0-9.]{6} --> 00:[0-9.]{6}\\] [^ \n][^\n]*\n)+"));
  EXPECT_THAT(outcome.output, ContainsRegex("morning train.*bread"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("Model tiny on cpu"), HasSubstr("Detected language: en"),
                                    HasSubstr("x real time"), Not(ContainsRegex("[\r\033]"))));
  EXPECT_THAT(files_in("."), ElementsAre("word.opus"));
}

TEST_F(CommandLine, WritesEachFormatIntoANewFolder) {
  const Outcome outcome = run(kQuick + "-q -o 'Тест ö/音' -f txt,srt,vtt -f tsv --format json word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(outcome.output, HasSubstr("] Yes"));
  ASSERT_THAT(files_in("Тест ö/音"), ElementsAre("word.json", "word.srt", "word.tsv", "word.txt", "word.vtt"));
  EXPECT_THAT(contents("Тест ö/音/word.txt"), StartsWith("Yes"));
  EXPECT_THAT(contents("Тест ö/音/word.srt"), StartsWith("1\n00:00:00,"));
  EXPECT_THAT(contents("Тест ö/音/word.json"), HasSubstr(R"("language":"en","duration":0.4)"));
}

TEST_F(CommandLine, OneFormatCanReplaceTheSegmentLinesOnStandardOutput) {
  const Outcome outcome = run(kQuick +
                              "-o - -f json --temperature 0.1 --logprob-threshold none --no-speech-threshold none "
                              "--compression-ratio-threshold none --no-previous-text word.opus");
  EXPECT_THAT(outcome.output, AllOf(MatchesRegex("\\{\"text\":\" Yes[^\n]*\n"), HasSubstr(R"("temperature":0.1,)")));
  EXPECT_THAT(files_in("."), ElementsAre("word.opus"));
}

TEST_F(CommandLine, TheTemperatureRisesByTheGivenIncrement) {
  const Outcome outcome = run(kQuick +
                              "-o - -f json --temperature 0.1 --temperature-increment 0.35 --best-of 1 --sequential "
                              "--log-probability-threshold 0 --no-speech-threshold none word.opus");
  EXPECT_THAT(outcome.output, HasSubstr(R"("temperature":0.8,)"));
}

TEST_F(CommandLine, SaysWhatVoiceDetectionSkipped) {
  folder.write("pause.wav", float_wav(samples_of("sample.opus", 70)));
  folder.write("silence.wav", float_wav(std::vector<float>(3 * kSampleRate)));
  const Outcome outcome = run(kQuick + "pause.wav silence.wav word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, AllOf(ContainsRegex("pause.wav: 1:10 of audio; [^\n]* without speech skipped\n"),
                                    ContainsRegex("silence.wav: 3.0 s of audio; no speech was detected .--no-vad"),
                                    HasSubstr("word.opus: 0.5 s of audio\n")));
  EXPECT_THAT(run(kQuick + "--no-vad silence.wav").errors,
              ContainsRegex("silence.wav: 3.0 s of [^;]* real time; 1 doubtful span"));
}

TEST_F(CommandLine, OnlyALaterWindowOfAGroupIsPromptedWithThePreviousText) {
  const auto json = [&](const std::string& flags) {
    const Outcome outcome = run(kQuick + R"(-o - -f json "$CLIPS/list.opus" )" + flags);
    EXPECT_THAT(outcome.output, ContainsRegex("garden.*castle")) << flags << outcome.errors;
    return outcome.output;
  };
  const std::string apart = json("--stretch 1");
  EXPECT_EQ(json("--stretch 3 --no-previous-text"), apart);
  EXPECT_NE(json("--stretch 3"), apart);
}

TEST_F(CommandLine, TheSequentialModePadsInFullUnlessToldOtherwise) {
  const auto json = [&](const std::string& padding) {
    const Outcome outcome = run(kQuick + R"(--sequential -o - -f json "$CLIPS/sample.opus" --padding )" + padding);
    EXPECT_THAT(outcome.output, ContainsRegex("morning train.*bread")) << padding << outcome.errors;
    return outcome.output;
  };
  const std::string full = json("full");
  EXPECT_EQ(json("auto"), full);
  EXPECT_NE(json("frozen"), full);  // The probabilities differ in their last digits.
}

TEST_F(CommandLine, ReadsPipesThatAreFilledOneAfterTheOther) {
  // Opening the pipe at the end unblocks a writer that the program never read from.
  const Outcome outcome = run("mkfifo pipe; (cat word.opus; exec >&-; exec cat word.opus >pipe) | { " + kQuick +
                              "-f txt - pipe; code=$?; exec 3<>pipe; exit $code; }");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(contents("stdin.txt"), StartsWith("Yes"));
  EXPECT_THAT(contents("pipe.txt"), StartsWith("Yes"));
}

TEST_F(CommandLine, ABadFileIsReportedFirstAndDoesNotStopTheOthers) {
  folder.write("text.wav", "This is no sound.\n");
  const Outcome outcome = run(kQuick + "-o out missing.wav word.opus text.wav 2>&1");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.output, ContainsRegex("error: [^\n]*missing.wav.*error: text.wav.*==> word.opus <==\n.*] Yes"));
  EXPECT_THAT(files_in("out"), ElementsAre("word.txt"));
}

TEST_F(CommandLine, OutputsOverwriteNeitherEachOtherNorAnInput) {
  const std::string long_stem(250, 'n');
  for (const std::string name : {"a/word.opus", "word-2.opus", "sound.txt"}) folder.write(name, clip("word.opus"));
  folder.write(long_stem + ".opus", clip("word.opus"));
  const Outcome outcome = run(kQuick + "-q -f txt -o a/.. word.opus a/word.opus word-2.opus sound.txt nnn*");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("a/word.opus is named a/../word-3.txt"), HasSubstr("too long")));
  EXPECT_TRUE(contents("sound.txt") == clip("word.opus"));
  for (const std::string stem : {"word", "word-2", "word-3", "sound-2"}) {
    EXPECT_THAT(contents(stem + ".txt"), StartsWith("Yes"));
  }
  EXPECT_THAT(contents(long_stem.substr(0, 236) + ".txt"), StartsWith("Yes"));
}

TEST_F(CommandLine, CheckedInputsAreNotHeldOpen) {
  folder.write("model.bin", "This is no model.\n");
  const Outcome outcome = run("ulimit -n 20; fluister -q -m model.bin $(yes word.opus | head -n 40)");
  EXPECT_THAT(outcome.errors, MatchesRegex("fluister: error: [^\n]*model.bin[^\n]*\n"));
  EXPECT_THAT(outcome.errors, Not(HasSubstr("Too many")));
  EXPECT_EQ(outcome.exit_code, 1);
}

TEST_F(CommandLine, AnInterruptionKeepsTheFinishedSegmentsUntilARunCompletes) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Shell shell(folder.path(), "exec " + kQuick + "-o out -f txt,json -");
    shell.feed(clip("list.opus"));  // The pipe stays open, so the last window cannot be finished.
    ASSERT_TRUE(shell.wait_until([&] { return !shell.output().empty(); }));
    shell.send(signal);
    const Outcome outcome = shell.finish();
    EXPECT_EQ(outcome.exit_code, signal == SIGINT ? -SIGINT : 128 + signal);
    EXPECT_THAT(outcome.errors, HasSubstr("out/stdin.partial.txt"));
    ASSERT_THAT(files_in("out"), ElementsAre(".stdin.journal", "stdin.partial.json", "stdin.partial.txt"));
    EXPECT_THAT(contents("out/stdin.partial.txt"), HasSubstr("garden"));
    EXPECT_EQ(count_of("\n", contents("out/stdin.partial.txt")), count_of("\n", outcome.output));
  }
  EXPECT_EQ(run(kQuick + "-o out -f txt - <word.opus").exit_code, 0);
  EXPECT_THAT(files_in("out"), ElementsAre("stdin.partial.json", "stdin.partial.txt", "stdin.txt"));
  EXPECT_EQ(run("cat $CLIPS/list.opus | " + kQuick + "-o out -f txt,json -").exit_code, 0);
  EXPECT_THAT(files_in("out"), ElementsAre("stdin.json", "stdin.txt", "stdin.txt.bak"));
}

TEST_F(CommandLine, AnErrorInMidFileKeepsTheFinishedSegments) {
  folder.write("broken.wav", wav_that_breaks_late());
  const Outcome outcome = run(kQuick + "-o out broken.wav word.opus");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("error: broken.wav"));
  ASSERT_THAT(files_in("out"), ElementsAre(".broken.journal", "broken.partial.txt", "word.txt"));
  EXPECT_THAT(contents("out/broken.partial.txt"), HasSubstr("garden"));
}

TEST_F(CommandLine, AnUnusableStandardOutputIsAnErrorButTheFilesAreWritten) {
  // Descriptor 4 is a pipe whose reader has exited.
  const std::string command =
      "rm -f pipe word.txt; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; " + kQuick + "-q -f txt word.opus ";
  for (const char* redirection : {">/dev/full", ">&-", ">&4"}) {
    SCOPED_TRACE(redirection);
    const Outcome outcome = run(command + redirection);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.errors, MatchesRegex("fluister: error: Cannot write to standard output[^\n]*\n"));
    EXPECT_THAT(contents("word.txt"), StartsWith("Yes"));
  }
}

TEST_F(CommandLine, WithoutFilesAnUnusableStandardOutputEndsTheRun) {
  const Outcome outcome = run(kQuick + "word.opus word.opus >/dev/full");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("standard output"), Not(HasSubstr("of audio in"))));
}

TEST_F(CommandLine, AnUnsupportedOptionIsReportedOnce) {
  Dimensions english_only = kMiniatureDimensions;
  english_only.vocabulary_size = 51864;
  write_test_model(random_checkpoint(english_only), folder / "english.bin");
  const Outcome outcome = run("fluister -q -m english.bin --task translate word.opus word.opus");
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.errors, MatchesRegex("fluister: error: [^\n]*translat[^\n]*\n"));
}

TEST_F(CommandLine, AConvertedModelTranscribes) {
  ASSERT_EQ(run("fluister convert tiny --to ggml:q8_0 -o 'Тест ö 音/tiny.bin'").exit_code, 0);
  EXPECT_EQ(run("fluister convert 'Тест ö 音/tiny.bin' --to ggml:q5_0 -o 'Тест ö 音/../Тест ö 音/tiny.bin'").exit_code,
            2);
  EXPECT_THAT(files_in("Тест ö 音"), ElementsAre("tiny.bin"));
  EXPECT_THAT(run(kQuick + "-m 'Тест ö 音/tiny.bin' word.opus").output, HasSubstr("] Yes"));
}

}  // namespace
}  // namespace fluister
