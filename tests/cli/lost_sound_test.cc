// What the programs make of damaged files and of files with several sound tracks. tests/audio has the formats.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command_line_fixture.h"
#include "fluister/hub.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class LostSound : public CommandLine {
 protected:
  // The first 20 s of list.opus. cut.wav ends after 8 s, and holed.webm has lost its middle fifth.
  LostSound() {
    run("ffmpeg -v error -i $CLIPS/list.opus -t 20 -ar 16000 -bitexact whole.wav; head -c 256044 whole.wav > cut.wav;"
        "ffmpeg -v error -i whole.wav -vbr off -cluster_time_limit 1000 whole.webm");
    std::string bytes = contents("whole.webm");
    std::fill_n(bytes.begin() + std::ssize(bytes) * 2 / 5, bytes.size() / 5, '\0');
    folder.write("holed.webm", bytes);
  }

  nlohmann::json json_in(const std::string& name) const { return nlohmann::json::parse(contents(name)); }
};

TEST_F(LostSound, ACutFileIsTranscribedAndMarkedIncomplete) {
  const Outcome outcome = run(kQuick + "cut.wav whole.wav -f json --status -");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("incomplete: 12.0 s could not be read, from 0:08"));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr(R"("cut.wav","status":"incomplete","outputs":["./cut.json"])"),
                                    HasSubstr(R"("lost_audio":[{"start":8.0,"end":20.0}])"),
                                    HasSubstr(R"("whole.wav","status":"done")")));
  EXPECT_THAT(contents("cut.json"),
              AllOf(ContainsRegex("garden.*window"),
                    HasSubstr(R"("doubts":[{"start":8.0,"end":20.0,"reason":"lost_audio"}],"status":"incomplete")")));
  EXPECT_THAT(contents("whole.json"), Not(HasSubstr("incomplete")));

  EXPECT_EQ(run(kQuick + "cut.wav whole.wav -f json --resume").exit_code, 3) << "it is not skipped as finished";
  EXPECT_EQ(run(kQuick + "cut.wav missing.wav").exit_code, 1);
  EXPECT_EQ(run("cat cut.wav | " + kQuick + "-").exit_code, 3);
}

TEST_F(LostSound, AHoleKeepsLaterTimesAndIsNotCountedAsTimeWithoutSpeech) {
  EXPECT_EQ(run(kQuick + "holed.webm -f json --word-timestamps").exit_code, 3);
  const nlohmann::json json = json_in("holed.json");
  ASSERT_EQ(json.at("doubts").at(0).at("reason"), "lost_audio");
  EXPECT_NEAR(json["doubts"][0]["start"], 8, 0.5);
  EXPECT_NEAR(json["doubts"][0]["end"], 12.5, 1);
  const nlohmann::json& fifth_sentence = json["segments"].at(3);
  EXPECT_THAT(fifth_sentence["text"], HasSubstr("table"));
  EXPECT_NEAR(fifth_sentence["end"], 18.1, 0.3);
  EXPECT_LT(json["skipped"], 4);
}

TEST_F(LostSound, OnlyALossInTheWantedSpanCounts) {
  EXPECT_EQ(run(kQuick + "cut.wav --duration 7").exit_code, 0);
  EXPECT_EQ(run(kQuick + "holed.webm --offset 15").exit_code, 0);
  EXPECT_THAT(run(kQuick + "cut.wav --offset 4 --duration 6 --status -").output,
              HasSubstr(R"("lost_audio":[{"start":8.0,"end":10.0}])"));
}

TEST_F(LostSound, AFileThatBreaksOffWithoutStatingItsLengthIsIncomplete) {
  run("ffmpeg -v error -i whole.wav whole.ts; head -c $((188 * 300 + 100)) whole.ts > cut.ts");
  const Outcome outcome = run(kQuick + "cut.ts -f json");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("incomplete: the file breaks off at 0:0"));
  EXPECT_EQ(json_in("cut.json").at("status"), "incomplete");
  EXPECT_EQ(run(kQuick + "cut.ts --offset 1").exit_code, 3);
  EXPECT_EQ(run(kQuick + "cut.ts --duration 1").exit_code, 0);
}

TEST_F(LostSound, ASpanThatEndsLongBeforeTheFileStillGetsAWarning) {
  run("ffmpeg -v error -i $CLIPS/list.opus -ar 16000 long.flac;"
      "dd if=/dev/zero of=long.flac bs=1000 seek=60 count=60 conv=notrunc");
  const Outcome outcome = run(kQuick + "-q long.flac --duration 10");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(count_of("damaged", outcome.errors), 1);
}

TEST_F(LostSound, WhisperCliWarnsAndKeepsItsExitCode) {
  const Outcome outcome = run("whisper-cli -m \"$(fluister models pull tiny)\" -np cut.wav");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, HasSubstr("garden"));
  EXPECT_EQ(count_of("damaged or cut short", outcome.errors), 1);
}

class SoundTracks : public CommandLine {
 protected:
  SoundTracks() {
    folder.write("a.wav", float_wav(two_sentences(0)));
    folder.write("b.wav", float_wav(two_sentences(2)));
    folder.write("silent.wav", float_wav(std::vector<float>(8 * kSampleRate)));
  }

  void make_film(const std::string& first, const std::string& second, const std::string& third) const {
    run(fmt::format("ffmpeg -v error -i {} -i {} -i {} -map 0 -map 1 -map 2 -c:a flac film.mkv", first, second, third));
  }
};

TEST_F(SoundTracks, TheOthersAreNamedAndAllCanBeTranscribed) {
  make_film("a.wav", "silent.wav", "b.wav");
  const Outcome main = run(kQuick + "-q film.mkv");
  EXPECT_THAT(main.errors,
              HasSubstr("only track 0 is transcribed. Use --track all, or --track to choose another: 1, 2."));
  EXPECT_THAT(main.output, AllOf(HasSubstr("garden"), Not(HasSubstr("river"))));

  const Outcome all = run(kQuick + "-q film.mkv --track all -f txt");
  EXPECT_EQ(all.exit_code, 0);
  EXPECT_EQ(all.errors, "");
  EXPECT_THAT(contents("film.txt"),
              AllOf(ContainsRegex(".Track 0. [^\n]*garden"), ContainsRegex(".Track 2. [^\n]*river")));
  EXPECT_THAT(run("touch film.mkv;" + kQuick + "film.mkv --track all -f txt --resume").errors, HasSubstr("Skipping"));
  EXPECT_THAT(run(kQuick + "film.mkv --track all --split-channels").output, HasSubstr("[Track 2, Channel 0] "));
}

TEST_F(SoundTracks, WhenTheMainOneHasNoSpeechTheOneWithSoundIsNamed) {
  make_film("silent.wav", "silent.wav", "b.wav");
  const Outcome outcome = run(kQuick + "-q film.mkv");
  EXPECT_THAT(outcome.errors, HasSubstr("Track 0 has no speech, but track 2 has sound"));
  EXPECT_EQ(count_of("has sound", outcome.errors), 1);
}

TEST_F(SoundTracks, OneThatCannotBeDecodedMakesAllOfThemIncomplete) {
  make_film("a.wav", "silent.wav", "b.wav");
  std::string bytes = contents("film.mkv");
  bytes.replace(bytes.rfind("A_FLAC"), 6, "A_NONE");
  folder.write("film.mkv", bytes);
  const Outcome outcome = run(kQuick + "film.mkv --track all -f json -o -");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("Track 2 is left out"));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("garden"), HasSubstr(R"("reason":"lost_audio","track":2)")));
}

TEST_F(CommandLine, SpeechOnAnOffsetOrInChannelsThatCancelGivesItsWords) {
  folder.write("a.wav", float_wav(two_sentences(0)));
  for (const char* filter : {"aeval=0.3+0.04*val(0)", "aeval=val(0)|-val(0)|0|0:c=4.0",
                             "aeval=val(0)+0.05*sin(314*t)|-val(0)+0.05*sin(314*t):c=stereo"}) {
    const Outcome outcome = run(fmt::format("ffmpeg -v error -i a.wav -af '{}' -f wav - | {} -", filter, kQuick));
    EXPECT_THAT(outcome.output, ContainsRegex("picture of the garden.*picture of the window")) << filter;
  }
}

TEST_F(CommandLine, ACachedModelWithZeroedWeightsIsAnErrorThatNamesThePull) {
  const std::filesystem::path repository = resolve_model("tiny").parent_path().parent_path();
  const Outcome outcome =
      run(fmt::format("mkdir hub; cp -a '{}' hub; export HF_HUB_CACHE=hub FLUISTER_CACHE=cache;"
                      "dd if=/dev/zero of=$(ls hub/*/snapshots/*/model.safetensors) bs=1M seek=100 count=10 "
                      "conv=notrunc status=none; {} word.opus",
                      repository.string(), kQuick));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("fluister models pull tiny"));
}

}  // namespace
}  // namespace fluister
