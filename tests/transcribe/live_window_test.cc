#include "transcribe/live/live_window.h"

#include <gmock/gmock.h>

#include <random>

#include "audio/mel_stream.h"
#include "fluister/stages.h"

namespace fluister {
namespace {

// Numbered words at known frames, and a model that hears them with the faults of a real one.
class Talk {
 public:
  explicit Talk(unsigned seed) : random_(seed) {
    for (int word = 0; word < 300; ++word) {
      speech_.resize(speech_.size() + (pick(12) == 0 ? pick(pick(5) == 0 ? 4000 : 250) : 0));
      const auto begin = static_cast<int>(speech_.size());
      speech_.resize(speech_.size() + 15 + pick(50), 1);
      words_.push_back({begin, static_cast<int>(speech_.size())});
    }
  }

  int pick(int count) { return static_cast<int>(random_() % count); }
  int frames() const { return static_cast<int>(speech_.size()); }
  std::span<const float> speech(std::int64_t from, std::int64_t until) const {
    return std::span(speech_).first(until).subspan(from);
  }

  std::vector<LiveWord> hear(const LiveWindow& window, const UpdatePlan& update_plan) {
    std::vector<LiveWord> heard;
    const bool stops_early = !window.committed_tokens().empty() && pick(10) == 0;
    for (int word = 0; word < std::ssize(words_) && words_[word].begin < update_plan.edge; ++word) {
      const auto [begin, end] = words_[word];
      if (begin < window.settled()) continue;
      if (stops_early && update_plan.edge - begin > 400) break;
      const std::string text = end > update_plan.edge ? "cut" : std::to_string(word);
      heard.push_back(
          {{text, seconds_of_frames(begin), seconds_of_frames(std::min<std::int64_t>(end, update_plan.edge))},
           std::vector<Token>(1 + word % 3)});
    }
    return heard;
  }

 private:
  std::mt19937 random_;
  std::vector<float> speech_;
  std::vector<FrameRange> words_;
};

struct Followed {
  std::vector<std::string> words;
  int without_words = 0;
  int listenings = 0;
};

// With `is_deaf`, the model never finds a word.
Followed follow(Talk& talk, int most_step, double pause, bool is_deaf = false) {
  LiveWindow window({.pause = pause});
  Followed followed;
  for (int now = 0; now < talk.frames();) {
    now = std::min(talk.frames(), now + 1 + talk.pick(most_step));
    while (followed.listenings < 100'000) {
      window.skip_silence(talk.speech(window.start(), now));
      const std::optional<UpdatePlan> update_plan = window.plan(talk.speech(window.start(), now), now == talk.frames());
      if (!update_plan) break;
      ++followed.listenings;
      EXPECT_LE(update_plan->edge - window.start(), kWindowFrames);
      EXPECT_LE(window.committed_tokens().size(), 96U);
      const auto [update, without_words] =
          window.accept(*update_plan, is_deaf ? std::vector<LiveWord>() : talk.hear(window, *update_plan),
                        talk.speech(window.start(), update_plan->edge));
      for (const TimedText& word : update.committed) followed.words.push_back(word.text);
      followed.without_words += static_cast<int>(without_words.size());
    }
  }
  return followed;
}

TEST(LiveWindow, EachWordIsCommittedOnceAndInOrder) {
  std::vector<std::string> expected(300);
  for (std::size_t word = 0; word < expected.size(); ++word) expected[word] = std::to_string(word);
  for (unsigned seed = 0; seed < 60; ++seed) {
    Talk talk(seed);
    const Followed followed =
        follow(talk, std::array{20, 300, 9000}[seed % 3], std::array{0.2, 0.7, 3.0, 10.0}[seed % 4]);
    EXPECT_EQ(followed.words, expected) << seed;
    EXPECT_EQ(followed.without_words, 0) << seed;
  }
}

TEST(LiveWindow, SpeechThatGivesNoWordsIsToldOfAndPassed) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Talk talk(seed);
    const Followed followed = follow(talk, seed % 2 == 0 ? 20 : 9000, seed % 3 == 0 ? 10 : 0.7, true);
    EXPECT_GT(followed.without_words, 5) << seed;
    EXPECT_LT(followed.listenings, talk.frames() / 40) << seed;
  }
}

TEST(LiveWindow, SoIsASentenceThatIsSkippedAtAWindowsStart) {
  LiveWindow window({});
  const auto outcome = window.accept({UpdatePlan::Kind::utterance, 600},
                                     {{{" late", 4.7, 5}, {1}, true}, {{" word", 5, 6}, {2}}}, std::vector(600, 1.0f));
  EXPECT_EQ(outcome.update.committed.size(), 2u);
  EXPECT_THAT(outcome.without_words, testing::ElementsAre(testing::FieldsAre(0, 5)));
}

}  // namespace
}  // namespace fluister
