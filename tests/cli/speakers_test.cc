#include "cli/command_line_fixture.h"
#include "speakers/real_speakers.h"

namespace fluister {
namespace {

class RealSpeakersCommand : public CommandLine {
 protected:
  RealSpeakersCommand() { folder.write("talk.wav", float_wav(dialogue())); }

  const std::string command = std::string("fluister -q -m tiny --speaker-model ") + kEmbeddingModel + ' ';
};

TEST_F(RealSpeakersCommand, NamesAndVoicesReachTheFiles) {
  folder.write("max.opus", clip("dutch.opus"));
  const Outcome outcome = run(command + "talk.wav --speaker-names 'Ann Lee' --voice Max=max.opus -f txt,vtt,rttm");
  EXPECT_THAT(outcome.output, testing::HasSubstr("] [Ann Lee] The morning train")) << outcome.errors;
  EXPECT_THAT(contents("talk.txt"), testing::HasSubstr("children.\n[Max] "));
  EXPECT_THAT(contents("talk.vtt"), testing::HasSubstr("<v Ann Lee>Number"));
  EXPECT_THAT(contents("talk.rttm"),
              testing::ContainsRegex("^SPEAKER talk 1 0.[0-9]+ [0-9.]+ <NA> <NA> Ann_Lee <NA> <NA>\n"));
  EXPECT_THAT(run(command + "talk.wav --speakers 1").output, testing::HasSubstr("[Speaker 1] Number"));
  EXPECT_EQ(count_of("Speaker 2", run(command + "talk.wav --speakers 1 -f rttm -o -").output), 0);
}

TEST_F(RealSpeakersCommand, AnInterruptedRunKeepsItsTextAndResumesToTheSameLabels) {
  folder.write("broken.wav", wav_that_breaks_after(dialogue()));
  std::vector<float> whole = dialogue();
  whole.resize(45 * kSampleRate + 1);
  EXPECT_EQ(run(command + "--diarize broken.wav -f json").exit_code, 1);
  EXPECT_THAT(contents("broken.partial.json"), testing::HasSubstr("morning train"));
  folder.write("broken.wav", float_wav(whole));
  EXPECT_EQ(run(command + "--diarize broken.wav -f json --resume").exit_code, 0);
  EXPECT_EQ(contents("broken.json"), run(command + "--diarize broken.wav -f json -o -").output);
  EXPECT_THAT(contents("broken.json"), testing::HasSubstr("Speaker 2"));
}

TEST_F(RealSpeakersCommand, ChannelsTakeNamesWithoutTheSpeakerModels) {
  ASSERT_EQ(run("ffmpeg -v error -i word.opus -af 'pan=stereo|c0=0*c0|c1=c0' two.wav").exit_code, 0);
  EXPECT_EQ(run(kQuick + "-q two.wav --split-channels --speaker-names Agent,Caller -f txt -o -").output,
            "[Caller] Yes.\n");
}

TEST_F(RealSpeakersCommand, MistakesAreNamed) {
  for (const auto& [flags, cause] :
       {std::pair{"--speakers 0", "is 0; it must be from 1 to 32"},
        {"--speakers 3-2", "is 3 to 2; it must be from 1 to 32, and a range must start at its lower end"},
        {"--speakers two", "such as 2-4"},
        {"--voice Ann", "NAME=FILE"},
        {"--voice Ann=none.wav", "none.wav"},
        {"--voice Ann=word.opus", "less than a second"},
        {"--diarize --split-channels", "one track at a time"},
        {"", "needs --diarize"},
        {"--diarize --speaker-model word.opus", "word.opus is not a state dict"}}) {
    const Outcome outcome = run(command + "talk.wav " + flags);
    EXPECT_NE(outcome.exit_code, 0) << flags;
    EXPECT_THAT(outcome.errors, testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace fluister
