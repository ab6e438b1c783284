// What goes wrong for users of other Whisper engines.

#include <gmock/gmock.h>

#include <cmath>

#include "output/cues.h"
#include "transcribe/sounds.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

using testing::IsEmpty;

constexpr double kClipSeconds = 9.505;

Words repeated(int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += kSampleText;
  return words_of(text);
}

void expect_copies(const Transcript& transcript, int times) {
  const Words words = words_of(transcript.text);
  for (const char* word : {"train", "again", "walked", "water", "clear", "stopped", "children"}) {
    EXPECT_EQ(std::count(words.begin(), words.end(), word), times) << word;
  }
}

void expect_orderly_times(const Transcript& transcript) {
  double time = 0;
  for (const Segment& segment : transcript.segments) {
    if (segment.text.empty()) continue;
    std::string text;
    EXPECT_EQ(segment.start, segment.words.at(0).start);
    for (const TimedText& word : segment.words) {
      EXPECT_LE(time, word.start);
      EXPECT_LT(word.start, time = word.end);
      EXPECT_TRUE(word.probability > 0 && word.probability <= 1);
      text += word.text;
    }
    EXPECT_EQ(segment.end, time);
    EXPECT_EQ(segment.text, text);
    EXPECT_EQ(segment.token_details.size(), segment.tokens.size());
    for (const TimedText& token : segment.token_details)
      EXPECT_TRUE(segment.start <= token.start && token.start <= token.end && token.end <= segment.end);
  }
  EXPECT_LE(time, transcript.duration);
}

TEST(UserCase, SilenceNoiseAndTonesGiveNoTextInAnyLanguage) {
  const Model model = tiny();
  for (const Samples& audio : {Samples(19200), silence(30), pink_noise(30), tones(12), Samples(), Samples(5)}) {
    for (const TranscribeOptions& options : {TranscribeOptions{},
                                             {.prompt = "Hello."},
                                             {.language = "ru"},
                                             {.language = "ru", .prompt = "Привет."},
                                             {.language = "es"},
                                             {.language = "es", .prompt = "Hola."}}) {
      EXPECT_EQ(transcribe(model, audio, options).text, "") << audio.size();
    }
  }
}

TEST(UserCase, TrueRepetitionStaysAndEatsNothing) {
  const Samples clip = samples_of("sample.opus");
  Samples list = samples_of("list.opus");
  const Transcript transcript =
      transcribe(tiny_on_any_cpu(), joined({clip, clip, clip, clip, clip, clip, list}), {.language = "en"});
  expect_copies(transcript, 6);
  EXPECT_LT(transcript.text.rfind("children"), transcript.text.find(kListNouns.front()));
  EXPECT_EQ(nouns_of(transcript.text), kListNouns);
  EXPECT_THAT(transcript.doubts, IsEmpty());
}

TEST(UserCase, TrueRepetitionStaysWithoutVoiceDetectionToo) {
  const Samples clip = samples_of("sample.opus");
  expect_copies(transcribe(tiny(), joined({clip, clip, clip, clip}), {.voice_detection = false}), 4);
}

TEST(UserCase, DetectionListensToTheSpeechThatIsTranscribed) {
  const Model model = tiny();
  const Samples dutch = samples_of("dutch.opus");
  const Samples both = joined({samples_of("sample.opus"), silence(5), dutch});
  EXPECT_EQ(transcribe(model, joined({silence(40), dutch})).language, "nl");
  EXPECT_EQ(transcribe(model, joined({tones(6), silence(5), dutch})).language, "nl");
  EXPECT_EQ(transcribe(model, both, {.clips = {{14, HUGE_VAL}}}).language, "nl");
  const Transcript mixed = transcribe(model, both, {.language_per_window = true});
  EXPECT_EQ(mixed.language, "en");
  EXPECT_EQ(mixed.segments.at(mixed.segments.size() - 1).language, "nl");
  EXPECT_THAT(mixed.text, testing::HasSubstr("kinderen"));
}

TEST(UserCase, DetectionTakesNoEncoderPassOfItsOwn) {
  const Model model = tiny();
  transcribe(model, "sample.opus");
  EXPECT_EQ(runs_of(model, "encode"), 1);
}

TEST(UserCase, ALongPromptAndManyHotwordsAreTrimmedWithWarnings) {
  std::string text;
  for (int i = 0; i < 400; ++i) text += i % 2 == 0 ? "Amsterdam, " : "Rotterdam, ";
  Words warnings;
  const Transcript transcript = transcribe(
      tiny(), "sample.opus",
      {.prompt = text, .hotwords = text, .on_warning = [&](auto warning) { warnings.emplace_back(warning); }});
  EXPECT_THAT(warnings,
              testing::ElementsAre(testing::HasSubstr("only the first 112"), testing::HasSubstr("only the last 111")));
  EXPECT_THAT(transcript.text, testing::HasSubstr("children"));
}

TEST(UserCase, WordsLieOnTheFilesTimelineAndOutsideItsGaps) {
  const Samples clip = samples_of("sample.opus");
  const Samples audio = joined({silence(10), clip, silence(20), clip, silence(20), clip, silence(60)});
  const Transcript transcript = transcribe(tiny(), audio, {.word_timestamps = true});
  EXPECT_EQ(words_of(transcript.text), repeated(3));
  const Transcript without_word_times = transcribe(tiny(), audio);
  EXPECT_EQ(transcript.text, without_word_times.text);
  expect_orderly_times(transcript);
  EXPECT_NEAR(transcript.segments.at(0).start, 10, 0.3);
  const auto start_of_clip = [](double time) {
    return 10 + std::floor((time - 9) / (20 + kClipSeconds)) * (20 + kClipSeconds);
  };
  for (const Transcript& timed : {transcript, without_word_times}) {
    const std::vector<Cue> cues = make_cues(timed, {});
    EXPECT_GE(cues.size(), 3u);
    for (const Cue& cue : cues) {
      EXPECT_LT(cue.end, milliseconds(start_of_clip(static_cast<double>(cue.start) / 1000) + kClipSeconds + 0.5));
    }
  }
  int waters = 0;
  for (const Segment& segment : transcript.segments) {
    const double clip_start = start_of_clip(segment.start);
    EXPECT_GT(segment.start, clip_start - 0.35);
    EXPECT_LT(segment.end, clip_start + kClipSeconds + 0.1);
    for (const TimedText& word : segment.words) {
      if (word.text != " water") continue;
      EXPECT_NEAR(word.start - clip_start, 4.1, 0.15);
      ++waters;
    }
  }
  EXPECT_EQ(waters, 3);
}

TEST(UserCase, NoTimeLiesPastAnEndInMidWord) {
  const Model model = tiny();
  const Samples list = samples_of("list.opus");
  for (const int samples : {480000, 480001, 480160, 480320, 481000, 483200}) {
    for (const bool detection : {true, false}) {
      const Samples audio(list.begin() + 48000, list.begin() + 48000 + samples);
      const Transcript transcript = transcribe(model, audio,
                                               {.language = "en",
                                                .word_timestamps = true,
                                                .beam_size = 1,
                                                .voice_detection = detection,
                                                .temperatures = {0}});
      EXPECT_GE(nouns_of(transcript.text).size(), 7u);
      expect_orderly_times(transcript);
    }
  }
}

TEST(UserCase, AWindowOfAFewFramesHasOrderlyTimes) {
  const Model model = tiny();
  const Samples list = samples_of("list.opus");
  for (const int samples : {160, 320, 1000, 3200}) {
    const Samples audio(list.begin() + 80000, list.begin() + 80000 + samples);
    expect_orderly_times(transcribe(
        model, audio,
        {.language = "en", .word_timestamps = true, .beam_size = 1, .voice_detection = false, .temperatures = {0}}));
  }
}

TEST(UserCase, OnlyTheClipsAreTranscribedAndTimesAreTheFiles) {
  Words warnings;
  const Transcript transcript = transcribe(
      tiny(), "list.opus", {.language = "en", .clips = {{4, 7}, {40, 42.8}, {90, 91}}, .on_warning = [&](auto warning) {
                              warnings.emplace_back(warning);
                            }});
  EXPECT_EQ(nouns_of(transcript.text), words_of("window island"));
  EXPECT_NEAR(transcript.segments.at(0).start, 4, 0.5);
  EXPECT_NEAR(transcript.segments.at(1).start, 40, 0.7);
  EXPECT_LE(transcript.segments.back().end, 42.8);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("nothing from 90 s on")));
}

TEST(UserCase, ANoisyClipIsSampledDeterministically) {
  Samples audio = samples_of("sample.opus");
  const Samples noise = pink_noise(10);
  for (std::size_t i = 0; i < audio.size(); ++i) audio[i] += 2 * noise[i];
  const auto sample = [&](const Model& model) { return details_of(transcribe(model, audio, {.temperatures = {0.6}})); };
  const auto fresh = sample(tiny());
  const Model model = tiny();
  for (int i = 0; i < 4; ++i) EXPECT_EQ(sample(model), fresh);
}

}  // namespace
}  // namespace fluister
