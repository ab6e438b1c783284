#include "fluister/model.h"
#include "speakers/real_speakers.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::ElementsAre;

// The speakers of turns or segments, without repeats.
template <typename Items>
std::vector<std::string> order_of_speakers(const Items& items) {
  std::vector<std::string> names;
  for (const auto& item : items) {
    if (names.empty() || names.back() != item.speaker) names.push_back(item.speaker);
  }
  return names;
}

Transcript with_tiny(const TranscribeOptions& options) {
  static const Model model(resolve_model("tiny"), {.device = {.name = "cpu"}});
  return model.transcribe(*audio_from_samples(dialogue()), options);
}

TEST(RealSpeakers, TurnsDependOnNeitherThreadsNorLevel) {
  std::vector<float> samples = dialogue();
  const std::vector<SpeakerTurn> turns =
      SpeakerModel(resolve_speaker_models(kEmbeddingModel), 3).diarize(*view_samples(samples));
  EXPECT_THAT(order_of_speakers(turns), ElementsAre("Speaker 1", "Speaker 2", "Speaker 1"));
  const std::vector<SpeakerTurn> alone =
      SpeakerModel(resolve_speaker_models(kEmbeddingModel), 1).diarize(*view_samples(samples));
  EXPECT_TRUE(std::ranges::equal(turns, alone, [](const auto& a, const auto& b) {
    return std::tie(a.start, a.end, a.speaker) == std::tie(b.start, b.end, b.speaker);
  }));
  for (float& sample : samples) sample /= 1000;
  EXPECT_EQ(order_of_speakers(real_speaker_model().diarize(*view_samples(samples))), order_of_speakers(turns));
}

TEST(RealSpeakers, AudioOfAnyLengthGivesTurnsWithinIt) {
  const std::vector<float> samples = dialogue();
  for (const int length : {0, 1, 399, 6000, 15'999, 160'000, 160'001}) {
    const std::vector<SpeakerTurn> turns =
        real_speaker_model().diarize(*view_samples(std::span(samples).first(length)));
    EXPECT_TRUE(length < 15'999 || !turns.empty()) << length;
    for (const SpeakerTurn& turn : turns) {
      EXPECT_LE(turn.end * kSampleRate, length);
      EXPECT_EQ(turn.speaker, "Speaker 1");
    }
  }
}

TEST(RealSpeakers, ATranscriptKeepsItsTextAndGetsSpeakers) {
  std::vector<Segment> reported;
  TranscribeOptions options = {.word_timestamps = true};
  const std::string plain = with_tiny(options).text;
  options.speaker_model = real_speaker_model();
  options.on_segment = [&](const Segment& segment) { reported.push_back(segment); };
  const Transcript transcript = with_tiny(options);
  EXPECT_EQ(transcript.text, plain);
  EXPECT_THAT(order_of_speakers(reported), ElementsAre("Speaker 1", "Speaker 2", "Speaker 1"));
  EXPECT_EQ(reported.size(), transcript.segments.size());
  for (const Segment& segment : reported)
    EXPECT_EQ(segment.speaker == "Speaker 2", segment.start > 9.5 && segment.end < 19) << segment.text;
}

TEST(RealSpeakers, OnlyTheClipsAreDiarized) {
  const Transcript transcript = with_tiny({.clips = {{10, 18.5}}, .speaker_model = real_speaker_model()});
  EXPECT_THAT(order_of_speakers(transcript.turns), ElementsAre("Speaker 1"));
  EXPECT_NEAR(transcript.turns.at(0).start, 10, 0.3);
}

TEST(RealSpeakers, ACancelledCallStillReportsItsFinishedSegments) {
  Cancellation cancellation;
  std::string text;
  const TranscribeOptions options = {.on_segment = [&](const Segment& segment) { text += segment.text; },
                                     .on_progress =
                                         [&](double seconds) {
                                           if (seconds > 5) cancellation.request();
                                         },
                                     .cancellation = &cancellation,
                                     .speaker_model = real_speaker_model()};
  EXPECT_THAT([&] { with_tiny(options); }, throws_error(ErrorKind::cancelled, "Cancelled"));
  EXPECT_THAT(text, testing::HasSubstr("morning train"));
}

TEST(RealSpeakers, AVoiceIsRecognizedFromAnotherRecording) {
  const SpeakerModel& model = real_speaker_model();
  const Voice voice = model.learn_voice("Max", *open_audio(FLUISTER_SOURCE_DIR "/tests/data/dutch.opus"));
  EXPECT_THAT(order_of_speakers(model.diarize(*audio_from_samples(dialogue()), {.voices = {voice}})),
              ElementsAre("Speaker 1", "Max", "Speaker 1"));
  EXPECT_THAT(
      order_of_speakers(model.diarize(*open_audio(FLUISTER_SOURCE_DIR "/tests/data/sample.opus"), {.voices = {voice}})),
      ElementsAre("Speaker 1"));
  EXPECT_THAT([&] { model.learn_voice("Max", *audio_from_samples(std::vector<float>(kSampleRate))); },
              throws_error(ErrorKind::bad_audio, "less than a second of speech"));
}

}  // namespace
}  // namespace fluister
