#include "parakeet/words.h"

#include <algorithm>
#include <cmath>

#include "audio/mel_stream.h"
#include "text/normalization.h"
#include "text/words.h"

namespace fluister::parakeet {
namespace {

// These are in seconds. Two searches can place the same word a few rows apart.
constexpr double kMaxShift = 0.4;
constexpr double kMinWordLength = 0.04;
constexpr double kPauseAfterSentence = 0.6;
constexpr double kPauseWithinSentence = 2;

}  // namespace

Words read_words(std::span<const Emission> emissions, TimeRange span, const Dimensions& dimensions,
                 const Vocabulary& vocabulary) {
  const auto time_of = [&](std::int64_t row) {
    return std::min(span.start + seconds_of_frames(row * dimensions.frames_per_row()), span.end);
  };
  Words words;
  for (const auto& [token, row, duration, probability] : emissions) {
    std::string text(vocabulary.text(token));
    if (text.empty()) continue;
    if (words.empty() && text.front() != ' ') text.insert(text.begin(), ' ');
    if (words.empty() || starts_word(words.back().timed.text, text)) words.emplace_back();
    Word& word = words.back();
    word.timed.text += text;
    word.tokens.push_back(token);
    word.pieces.push_back({std::move(text), time_of(row), time_of(row + std::max(duration, 1)), probability});
  }
  // The audio may start with the last moment of a sentence, for which the model writes only a mark.
  if (!words.empty() && bare_word(words.front().timed.text).empty()) words.erase(words.begin());
  if (!words.empty() && words.back().timed.text == " ") words.pop_back();

  double earliest = span.start;
  for (std::size_t i = 0; i < words.size(); ++i) {
    TimedText& timed = words[i].timed = join_into_words(words[i].pieces).front();
    const double next = i + 1 < words.size() ? words[i + 1].pieces.front().start : span.end;
    timed.start = std::max(timed.start, earliest);
    earliest = timed.end = std::min(std::max(std::min(timed.end, next), timed.start + kMinWordLength), span.end);
    for (TimedText& piece : words[i].pieces) {
      piece.start = std::clamp(piece.start, timed.start, timed.end);
      piece.end = std::clamp(piece.end, timed.start, timed.end);
    }
  }
  return words;
}

std::size_t count_repeated(std::span<const Word> words, const TimedText* last, double settled) {
  const auto is_early = [&](const Word& word) { return word.timed.start + word.timed.end < 2 * settled; };
  std::size_t count = std::ranges::find_if_not(words, is_early) - words.begin();
  if (last == nullptr) return count;
  const std::string wanted = bare_word(last->text);
  double nearest = kMaxShift;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const double shift = std::abs(words[i].timed.start - last->start);
    if (shift >= nearest || bare_word(words[i].timed.text) != wanted) continue;
    nearest = shift;
    count = i + 1;
  }
  return count;
}

std::vector<std::size_t> sentence_lengths(std::span<const Word> words) {
  std::vector<std::size_t> lengths;
  for (std::size_t i = 0, first = 0; i < words.size(); ++i) {
    const TimedText& word = words[i].timed;
    const double pause = i + 1 < words.size() ? words[i + 1].timed.start - word.end : kPauseWithinSentence;
    const bool has_full_stop =
        ends_sentence(word.text) && (pause >= kPauseAfterSentence || !may_be_abbreviation(word.text));
    if (!has_full_stop && pause < kPauseWithinSentence) continue;
    lengths.push_back(i + 1 - first);
    first = i + 1;
  }
  return lengths;
}

std::optional<TextLanguage> language_of(std::span<const Word> words, std::optional<int> expected) {
  std::vector<std::string> bare(words.size());
  std::ranges::transform(words, bare.begin(), [](const Word& word) { return bare_word(word.timed.text); });
  return identify_language(bare, expected);
}

double mean_probability(std::span<const Word> words) {
  double sum = 0;
  for (const Word& word : words) sum += word.timed.probability;
  return words.empty() ? 0 : sum / static_cast<double>(words.size());
}

}  // namespace fluister::parakeet
