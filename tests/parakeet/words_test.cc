#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "audio/mel_stream.h"
#include "fluister/languages.h"
#include "fluister/stages.h"
#include "parakeet/fillers.h"
#include "parakeet/window_words.h"

namespace fluister::parakeet {
namespace {

// Each word lasts 0.3 s, and a final mark is a token of its own.
Words words_from(const std::string& text, double start = 0, double probability = 0.9) {
  Words words;
  std::istringstream stream(text);
  for (std::string spelled; stream >> spelled; start += 0.3) {
    spelled.insert(spelled.begin(), ' ');
    Word& word = words.emplace_back(Word{{spelled, start, start + 0.3, probability}, {1}, {{spelled}}});
    if (std::string_view(",.?").find(spelled.back()) == std::string_view::npos) continue;
    word.pieces = {{spelled.substr(0, spelled.size() - 1)}, {{spelled.back()}}};
    word.tokens.push_back(2);
  }
  return words;
}

std::string text_of(const Words& words) {
  std::string text;
  for (const Word& word : words) text += word.timed.text;
  return text;
}

AudioWindow window_at(std::int64_t first_frame, int frames, bool is_open_ended) {
  return {first_frame, SharedFeatures(std::vector<float>(frames)), std::vector(frames, 0.9f), is_open_ended};
}

TEST(Fillers, AreRemovedWithTheirCommasAndLeaveTheSentenceWhole) {
  for (const auto& [given, expected] : {std::pair{"Um, so I went. Uh, um it was uh fine.", " So I went. It was fine."},
                                        {"I saw the, uh, car.", " I saw the car."},
                                        {"Well, um, I think so, uh.", " Well, I think so."},
                                        {"Uh oh. Uh-huh. The UM team.", " Uh oh. Uh-huh. The UM team."},
                                        {"Um.", ""}}) {
    Words words = words_from(given);
    remove_fillers(words);
    EXPECT_EQ(text_of(words), expected);
    std::string spelled;
    for (const Word& word : words) {
      EXPECT_EQ(word.tokens.size(), word.pieces.size());
      for (const TimedText& piece : word.pieces) spelled += piece.text;
    }
    EXPECT_EQ(spelled, expected);
  }
}

TEST(TextLanguage, IsNamedOnlyOnEvidenceAndKeptUnlessAnotherIsClear) {
  const auto language = [](const std::string& text, const char* expected = nullptr) {
    const auto found = language_of(words_from(text), expected ? std::optional(find_language(expected)) : std::nullopt);
    return found ? language_code(found->language) : "";
  };
  EXPECT_EQ(language("Um, I think that it was the other one."), "en");
  EXPECT_EQ(language("Es geht um die Kinder, und nicht um das Geld."), "de");
  EXPECT_EQ(language("Eu comprei um livro, mas não é muito bom."), "pt");
  EXPECT_EQ(language("Він сказав, що це дуже добре."), "uk");
  EXPECT_EQ(language("Он сказал, что это очень хорошо."), "ru");
  EXPECT_EQ(language("Um, Amsterdam."), "");
  EXPECT_EQ(language("Okay, Amsterdam.", "de"), "de");
  EXPECT_EQ(language("I could do so much for all at home.", "fr"), "en");
  EXPECT_EQ(language("And that was the end of it.", "de"), "en");
}

// Each window hears the words a little early or late, and garbles those that its edges cut.
TEST(WindowWords, NoWordIsLostOrDoubledWhereSpeechHasNoPause) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    Words spoken;
    for (double time = 0; time < 119;) {
      const double length = 0.16 + 0.08 * static_cast<double>(random() % 5);
      // Neighbouring words differ, unless the speaker repeats a long one.
      const std::size_t number = spoken.size() - (length > 0.4 && random() % 4 == 0 ? 1 : 0);
      spoken.push_back(words_from("w" + std::to_string(number % 7), time).front());
      time = spoken.back().timed.end = time + length;
    }
    Words written;
    Seam seam;
    for (std::int64_t start = 0, end = 0; end < 12000;) {
      const int frames = static_cast<int>(std::min<std::int64_t>(kWindowFrames, 12000 - start));
      WindowWords window(window_at(start, frames, true), seam, true);
      const TimeRange span = window.times_of({0, frames});
      const double shift = 0.07 * (static_cast<double>(random() % 2) - 0.5);
      Words heard;
      for (Word word : spoken) {
        if (word.timed.end <= span.start || word.timed.start >= span.end) continue;
        if (word.timed.start < span.start || word.timed.end > span.end) word.timed.text = " garbled";
        word.timed.start += shift;
        word.timed.end += shift;
        heard.push_back(word);
      }
      EXPECT_THAT(window.accept_whole(heard), testing::IsEmpty());
      written.insert(written.end(), window.words().begin(), window.words().end());
      seam = window.seam();
      start = window.next_window();
      end = window.end_frame();
    }
    ASSERT_EQ(text_of(written), text_of(spoken)) << round;
  }
}

TEST(WindowWords, SpeechWithoutWordsIsRetriedAndOtherwiseBecomesADoubt) {
  WindowWords window(window_at(1000, 900, false), {}, true);
  Words words = words_from("one two", 10);
  words.push_back(words_from("five", 14).front());
  const std::vector<FrameRange> missed = window.accept_whole(words);
  ASSERT_EQ(missed.size(), 2);
  window.accept_retry(missed[0], words_from("two three four", 11));
  window.accept_retry(missed[1], words_from("sick", 15, 0.3));
  EXPECT_EQ(text_of(window.words()), " one two three four five");
  ASSERT_EQ(window.doubts().size(), 1);
  EXPECT_EQ(window.doubts().front().left_out, " sick");
  EXPECT_EQ(window.doubts().front().end, 19);
}

}  // namespace
}  // namespace fluister::parakeet
