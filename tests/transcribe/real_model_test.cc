#include <future>
#include <thread>

#include "support/throws_error.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

TEST(Tiny, GivesTheSamplesWordsOnEachPath) {
  for (const DeviceOptions& device :
       {DeviceOptions{}, {.precision = Precision::float32}, {.instruction_set = "portable"}}) {
    const Transcript transcript = transcribe(tiny(device), "sample.opus");
    EXPECT_EQ(words_of(transcript.text), words_of(kSampleText));
    EXPECT_EQ(transcript.language, "en");
    EXPECT_NEAR(transcript.duration, 9.505, 0.001);
    EXPECT_LE(transcript.segments.back().end, transcript.duration);
  }
}

TEST(Tiny, TranscribesASingleWord) {
  EXPECT_EQ(words_of(transcribe(tiny(), "word.opus", {.language = "en", .beam_size = 1}).text), Words{"yes"});
}

void expect_the_whole_list(TranscribeOptions options, const Model& model = exact_tiny()) {
  std::vector<Segment> published;
  options.on_segment = [&](const Segment& segment) { published.push_back(segment); };
  const Transcript transcript = transcribe(model, "list.opus", options);
  EXPECT_EQ(nouns_of(transcript.text), kListNouns);

  ASSERT_EQ(published.size(), transcript.segments.size());
  EXPECT_GT(published.back().seek, 3000);
  for (std::size_t i = 1; i < published.size(); ++i) EXPECT_GE(published[i].start, published[i - 1].end);
}

TEST(Tiny, LosesAndRepeatsNothingAtBoundariesInPauses) { expect_the_whole_list({.padding = Padding::frozen}); }

TEST(Tiny, LosesAndRepeatsNothingWithinAStretch) { expect_the_whole_list({.stretch_windows = 3}); }

TEST(Tiny, LosesAndRepeatsNothingAtBoundariesAtTimestamps) {
  expect_the_whole_list({.sequential = true, .voice_detection = false});
}

TEST(Tiny, LosesAndRepeatsNothingWithoutTimestamps) { expect_the_whole_list({.timestamps = false}); }

TEST(Tiny, LosesAndRepeatsNothingAtItsDefaults) {
  expect_the_whole_list({}, tiny_on_any_cpu());
  expect_the_whole_list({.timestamps = false}, tiny_on_any_cpu());
}

TEST(Tiny, SamplingGivesOneResultWhateverTheThreads) {
  const auto sample = [](const Model& model) {
    const Transcript transcript = transcribe(model, "sample.opus", {.temperatures = {0.6}});
    return std::pair(transcript.text, transcript.segments.at(0).average_log_probability);
  };
  const auto alone = sample(tiny({.threads = 1}));
  const Model shared = tiny({.threads = 3});
  auto other_thread = std::async(std::launch::async, sample, shared);
  EXPECT_EQ(sample(shared), alone);
  EXPECT_EQ(other_thread.get(), alone);
}

TEST(Tiny, FollowsThePromptAndTrimsALongOne) {
  const Model model = exact_tiny();
  EXPECT_THAT(model.tokenize(" hallo"), testing::ElementsAre(324, 1913));
  std::string prompt;
  while (prompt.size() < 2000) prompt += "the evening bus was early so we ran home and had some soup ";
  std::string warning;
  const Transcript transcript =
      transcribe(model, "sample.opus", {.prompt = prompt, .on_warning = [&](auto message) { warning = message; }});
  EXPECT_THAT(transcript.text, testing::StartsWith(" the morning train"));
  EXPECT_THAT(warning, testing::HasSubstr("only the last 223"));
}

TEST(Tiny, ACancellationEndsAnEncodeThatIsUnderWay) {
  // The slowest way, so that the encoder takes many times as long as the wait.
  const Model model = tiny({.precision = Precision::float32, .threads = 1, .instruction_set = "portable"});
  Cancellation cancellation;
  std::optional<std::future<void>> canceller;
  const auto cancel_soon = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    cancellation.request();
  };
  TranscribeOptions options = {.padding = Padding::full, .cancellation = &cancellation};
  options.on_tick = [&] {
    if (!canceller) canceller = std::async(std::launch::async, cancel_soon);
  };
  EXPECT_THAT([&] { transcribe(model, "word.opus", options); }, throws_error(ErrorKind::cancelled, "Cancelled"));
  EXPECT_EQ(words_of(transcribe(model, "word.opus", {.language = "en", .beam_size = 1}).text), Words{"yes"});
  EXPECT_EQ(runs_of(model, "encode"), 1);
}

TEST(Tiny, StillWorksAfterACancellation) {
  const Model model = tiny();
  Cancellation cancellation;
  const TranscribeOptions options = {.on_language = [&](auto, double) { cancellation.request(); },
                                     .cancellation = &cancellation};
  EXPECT_THAT([&] { transcribe(model, "list.opus", options); }, throws_error(ErrorKind::cancelled, "Cancelled"));
  EXPECT_EQ(words_of(transcribe(model, "sample.opus").text), words_of(kSampleText));
}

}  // namespace
}  // namespace fluister
