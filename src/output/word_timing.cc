#include "output/word_timing.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "text/trim.h"
#include "text/words.h"

namespace fluister {
namespace {

// With more pairs of old and new words than this, none are matched.
constexpr std::size_t kMaxComparedPairs = 4'000'000;

// Divides `time` among the words by their lengths.
std::vector<TimedText> spread(std::span<const std::string> words, TimeRange time, double probability) {
  double total = 0;
  for (const std::string& word : words) total += character_count(trim(word));
  std::vector<TimedText> timed;
  double done = 0;
  const auto time_at = [&] {
    return total == 0 ? time.start : std::round(std::lerp(time.start, time.end, done / total) * 1000) / 1000;
  };
  for (const std::string& word : words) {
    const double start = time_at();
    done += character_count(trim(word));
    timed.push_back({word, start, time_at(), probability});
  }
  return timed;
}

// The pairs of indices of a longest common subsequence.
std::vector<std::pair<std::size_t, std::size_t>> matching_words(std::span<const TimedText> old,
                                                                std::span<const std::string> words) {
  if (old.empty() || old.size() * words.size() > kMaxComparedPairs) return {};
  const auto are_equal = [&](std::size_t i, std::size_t j) { return trim(old[i].text) == trim(words[j]); };
  std::vector lengths(old.size() + 1, std::vector<int>(words.size() + 1));
  for (std::size_t i = old.size(); i-- > 0;) {
    for (std::size_t j = words.size(); j-- > 0;)
      lengths[i][j] = are_equal(i, j) ? lengths[i + 1][j + 1] + 1 : std::max(lengths[i + 1][j], lengths[i][j + 1]);
  }
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0, j = 0; i < old.size() && j < words.size();) {
    if (are_equal(i, j)) {
      pairs.emplace_back(i++, j++);
    } else {
      ++(lengths[i + 1][j] >= lengths[i][j + 1] ? i : j);
    }
  }
  return pairs;
}

}  // namespace

std::vector<TimedText> timed_anew(const Segment& segment) {
  // In a script without spaces, a word of the model can be several words of the text.
  std::vector<TimedText> old;
  for (const TimedText& word : segment.words) {
    const std::vector<std::string> parts = split_into_words(word.text);
    std::ranges::move(parts.size() > 1 ? spread(parts, {word.start, word.end}, word.probability) : std::vector{word},
                      std::back_inserter(old));
  }
  const std::vector<std::string> words = split_into_words(segment.text);
  std::vector<std::pair<std::size_t, std::size_t>> pairs = matching_words(old, words);
  pairs.emplace_back(old.size(), words.size());

  std::vector<TimedText> timed;
  std::size_t next_old = 0;
  for (const auto& [i, j] : pairs) {
    // New words take the time of those that they replace, or else the pause in which they stand.
    TimeRange time = {timed.empty() ? segment.start : timed.back().end, i < old.size() ? old[i].start : segment.end};
    if (i > next_old) time = {old[next_old].start, old[i - 1].end};
    time.end = std::max(time.start, time.end);
    std::ranges::move(spread(std::span(words).subspan(timed.size(), j - timed.size()), time, 1),
                      std::back_inserter(timed));
    if (i < old.size()) timed.emplace_back(old[i]).text = words[j];
    next_old = i + 1;
  }
  return timed;
}

}  // namespace fluister
