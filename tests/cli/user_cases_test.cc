// The user cases that involve processes, flags and files. tests/transcribe/user_cases_test.cc has the others.

#include <fmt/core.h>

#include <random>

#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

constexpr const char* kWholeSample =
    "The morning train was late again[^a-z]+[Ss]o we walked along the river[^a-z]+[Tt]he water was cold and "
    "clear[^a-z]+"
    "[Ww]e stopped at a small shop and bought some bread for the children.\n";

using UserCases = CommandLine;

TEST_F(UserCases, SilenceGivesValidEmptyFiles) {
  folder.write("none.wav", float_wav(std::vector<float>(19200)));
  for (const std::string& command :
       {kQuick + "-l ru", kQuick + "-l es --prompt Hola.", std::string("fluister -m tiny")}) {
    const Outcome outcome = run("rm -rf out; " + command + " -q -f txt,srt,vtt,lrc,tsv,csv,json -o out none.wav");
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.output + outcome.errors, "");
    for (const char* name : {"out/none.txt", "out/none.srt", "out/none.lrc"}) EXPECT_EQ(contents(name), "") << name;
    EXPECT_THAT(contents("out/none.vtt"), MatchesRegex("WEBVTT\n+"));
    for (const char* name : {"out/none.tsv", "out/none.csv"})
      EXPECT_THAT(contents(name), MatchesRegex("start.end.text\r?\n"));
    EXPECT_THAT(run("python3 -m json.tool out/none.json").output, HasSubstr(R"("segments": [])"));
  }
}

TEST_F(UserCases, TelephoneStudioAndOutOfPhaseAudioGiveAllWords) {
  for (const std::string conversion :
       {"-ar 8000 -c:a pcm_mulaw", "-ar 48000 -ac 2 -c:a pcm_s24le", "-af 'pan=stereo|c0=c0|c1=-1*c0'"}) {
    const Outcome outcome =
        run(fmt::format("ffmpeg -v error -i $CLIPS/sample.opus {} -f wav - | {} - -f txt -o -", conversion, kQuick));
    EXPECT_THAT(outcome.output, MatchesRegex(kWholeSample)) << conversion;
  }
}

TEST_F(UserCases, AnOffsetAndADurationTranscribeOnlyThatSpan) {
  EXPECT_THAT(run(kQuick + "--offset 40 --duration 2.8 -f tsv -o - $CLIPS/list.opus").output,
              MatchesRegex("start\tend\ttext\n40[0-9]{3}\t4(1[0-9]|2[0-8])[0-9]{2}\t[^\n]*picture of the island.?\n"));
  EXPECT_THAT(run(kQuick + "--offset 40 --duration 2 -f tsv -o - $CLIPS/list.opus").output,
              MatchesRegex("start\tend\ttext\n40[0-9]{3}\t4(1[0-9]{3}|2000)\t[^\n]*picture[^\n]{0,16}\n"));
}

TEST_F(UserCases, AHeaderThatClaimsHoursCostsNoMemory) {
  folder.write("open.wav", float_wav(samples_of("sample.opus", 10)));
  // The header claims 4 GB of floats.
  const std::string program = kQuick + "--device cpu -t 2 -f json -o - ";
  const auto text_of = [](const std::string& json) { return json.substr(0, json.find("\"segments\":")); };
  const std::string expected = text_of(run(program + "$CLIPS/sample.opus").output);
  ASSERT_THAT(expected, testing::ContainsRegex("morning train.*children"));
  for (const std::string& command :
       {program + "open.wav", program + "- <open.wav", "cat open.wav | " + program + "-"}) {
    const Outcome outcome = run("ulimit -d 1500000; " + command);
    EXPECT_EQ(outcome.exit_code, 0) << command;
    EXPECT_EQ(text_of(outcome.output), expected) << command;
    EXPECT_THAT(outcome.output, HasSubstr("\"duration\":10.0,")) << command;
  }
}

TEST_F(UserCases, ANoisyClipIsSampledAsInAFreshProcess) {
  std::vector<float> samples = samples_of("sample.opus", 10);
  std::minstd_rand random;
  for (float& sample : samples) sample += static_cast<float>(random() % 2001) / 20000 - 0.05f;
  folder.write("n.wav", float_wav(samples));
  const std::string command = kQuick + "--device cpu --temperature 0.6 -f json -o - n.wav";
  const std::string fresh = run(command).output;
  EXPECT_THAT(fresh, HasSubstr(R"("temperature":0.6)"));
  EXPECT_EQ(run(command + " n.wav n.wav n.wav").output, fresh + fresh + fresh + fresh);
}

TEST_F(UserCases, JapaneseThatIsCutAtEveryTokenStaysValidText) {
  const Outcome outcome =
      run(kQuick +
          "-l ja --prefix 鬱陶しい麒麟。 --no-speech-threshold none --word-timestamps --max-line-width 1 --max-words 1 "
          "-f txt,srt,vtt,lrc,tsv,csv,json -o out word.opus && python3 -m json.tool out/word.json && "
          "whisper-cli -m \"$(fluister models pull tiny)\" -l ja -ml 1 -ojf -osrt -of out/cut $CLIPS/dutch.opus && "
          "python3 -m json.tool out/cut.json && for file in out/*; do iconv -f UTF-8 -t UTF-16 $file >/dev/null || "
          "exit 1; done");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  for (const std::string& name : files_in("out")) {
    EXPECT_THAT(contents("out/" + name), testing::Not(HasSubstr("\ufffd"))) << name;
    EXPECT_THAT(contents("out/" + name), HasSubstr(name.starts_with("word") ? "鬱" : "\xe3")) << name;
  }
}

}  // namespace
}  // namespace fluister
