#include "fluister/live.h"

#include <future>
#include <limits>
#include <random>

#include "fluister/hub.h"
#include "support/throws_error.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

struct Heard {
  std::vector<TimedText> words;
  std::vector<LiveUpdate> updates;

  std::string text() const { return join_words(words); }
};

// Gives `samples` in pieces, and takes every update in between: a machine that is never late for that length.
Heard listen_to(const Model& model, const Samples& samples, double piece_seconds, const TranscribeOptions& options = {},
                const LiveOptions& pace = {}) {
  LiveTranscriber live(model, options, pace);
  Heard heard;
  const auto piece = static_cast<std::size_t>(piece_seconds * kSampleRate);
  for (std::span rest(samples); !live.ended(); rest = rest.subspan(std::min(piece, rest.size()))) {
    rest.empty() ? live.finish() : live.add_samples(rest.first(std::min(piece, rest.size())));
    while (std::optional<LiveUpdate> update = live.next()) {
      heard.words.insert(heard.words.end(), update->committed.begin(), update->committed.end());
      heard.updates.push_back(*std::move(update));
    }
  }
  return heard;
}

TEST(Live, WordsShowAtOnceAndAreCommittedSoonAfter) {
  const Heard heard = listen_to(tiny(), joined({silence(5), samples_of("sample.opus")}), 0.1, {.language = "en"});
  EXPECT_EQ(words_of(heard.text()), words_of(kSampleText));
  EXPECT_NEAR(heard.words.front().start, 5, 0.5);
  EXPECT_LT(heard.updates.front().heard, 5.8);
  for (const LiveUpdate& update : heard.updates) {
    for (const TimedText& word : update.committed) EXPECT_LT(update.heard - word.end, 3.6) << word.text;
  }
  EXPECT_TRUE(heard.updates.back().ends_utterance && heard.updates.back().provisional.empty());
}

TEST(Live, NoSentenceIsLostOrRepeatedHoweverLateTheUpdatesAre) {
  const Model model = tiny();
  for (const double seconds : {1.7, 7.0, 100.0}) {
    const Heard heard = listen_to(model, samples_of("list.opus"), seconds, {.language = "en"});
    EXPECT_EQ(nouns_of(heard.text()), kListNouns) << seconds << heard.text();
    for (std::size_t i = 1; i < heard.words.size(); ++i) EXPECT_GE(heard.words[i].start, heard.words[i - 1].end);
  }
}

TEST(Live, WhatIsSaidTwiceIsWrittenTwice) {
  const Samples clip = samples_of("sample.opus");
  EXPECT_EQ(words_of(listen_to(tiny(), joined({clip, clip}), 1).text()),
            words_of(std::string(kSampleText) + kSampleText));
  for (const double pause : {0.9, 1.1, 1.6}) {
    const Samples word = joined({samples_of("word.opus"), Samples(std::lround(pause * kSampleRate))});
    const Heard heard = listen_to(tiny(), joined({word, word, word, word}), 0.5, {.language = "en"});
    EXPECT_EQ(words_of(heard.text()), Words(4, "yes")) << pause;
  }
}

TEST(Live, SilenceAndNoiseDoNotRunTheModel) {
  const Model model = tiny();
  Samples noise = silence(20);
  std::mt19937 random(1);
  for (float& sample : noise) sample = static_cast<float>(random() % 2001) * 1e-5f - 0.01f;
  for (const Samples& samples : {silence(200), noise, Samples(5), Samples()})
    EXPECT_THAT(listen_to(model, samples, 0.5).updates, testing::IsEmpty());
  EXPECT_EQ(runs_of(model, "encode"), 0);
}

TEST(Live, TheLanguageIsDetected) {
  EXPECT_EQ(listen_to(tiny(), samples_of("dutch.opus"), 2).updates.back().language, "nl");
  const Samples both = joined({samples_of("sample.opus"), silence(3), samples_of("dutch.opus")});
  EXPECT_EQ(listen_to(tiny(), both, 5).updates.back().language, "en");
  EXPECT_EQ(listen_to(tiny(), both, 5, {.language_per_window = true}).updates.back().language, "nl");
}

TEST(Live, FallingBehindIsToldOnce) {
  std::vector<std::string> warnings;
  const TranscribeOptions options = {.language = "en", .on_warning = [&](auto text) { warnings.emplace_back(text); }};
  EXPECT_GT(listen_to(tiny(), samples_of("list.opus"), 100, options).updates.front().behind, 60);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("behind the audio")));
}

TEST(Live, AnOptionThatCannotBeMetIsTold) {
  std::vector<std::string> warnings;
  const Model exact(resolve_model("tiny"), {.device = {.name = "cpu", .precision = Precision::float32}});
  const LiveTranscriber live(exact,
                             {.merging = Merging::on, .on_warning = [&](auto text) { warnings.emplace_back(text); }});
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("not merged")));
}

TEST(Live, AnotherThreadMayGiveTheAudio) {
  LiveTranscriber live(tiny(), {.language = "en"});
  std::future<void> feeding = std::async(std::launch::async, [&] {
    for (const Samples& part : {silence(100), samples_of("word.opus")}) {
      live.wait_for_room();
      live.add_samples(part);
    }
    live.finish();
  });
  std::string text;
  while (!live.ended()) {
    if (const auto update = live.next(std::chrono::hours(1))) text += join_words(update->committed);
  }
  feeding.get();
  EXPECT_EQ(words_of(text), Words{"yes"});
}

TEST(Live, MisuseIsRefused) {
  const Model model = tiny();
  EXPECT_THAT([&] { LiveTranscriber(model, {.prefix = "So"}); }, throws_error(ErrorKind::invalid_argument, "prefix"));
  EXPECT_THAT([&] { LiveTranscriber(model, {}, {.pause = 0}); }, throws_error(ErrorKind::invalid_argument, "pause"));
  Cancellation stop;
  LiveTranscriber live(model, {.cancellation = &stop});
  const Samples bad = {std::numeric_limits<float>::quiet_NaN()};
  EXPECT_THAT([&] { live.add_samples(bad); }, throws_error(ErrorKind::bad_audio, "sample of nan"));
  live.finish();
  EXPECT_THAT([&] { live.add_samples(silence(1)); }, throws_error(ErrorKind::invalid_argument, "finished"));
  stop.request();
  EXPECT_THAT([&] { live.next(); }, throws_error(ErrorKind::cancelled, ""));
}

}  // namespace
}  // namespace fluister
