#include "speakers/word_speakers.h"

#include <algorithm>
#include <cmath>

#include "text/trim.h"
#include "text/words.h"

namespace fluister::speakers {
namespace {

// The costs of a change of speaker. A word that a speaker's turns cover wholly gains 1.
constexpr double kCostAfterSentence = 0.1;
constexpr double kCostAfterClause = 0.7;
constexpr double kCostInClause = 1.5;
constexpr double kLongPauseSeconds = 0.4;

// A word outside a speaker's turns costs this much for each second to the nearest one, up to kMaxDistanceSeconds.
constexpr double kCostOfDistance = 0.5;
constexpr double kMaxDistanceSeconds = 1;
constexpr double kMinWordSeconds = 0.05;
// Alignment gives a pause to the word after it, so only the end of a long word counts.
constexpr double kMaxWordSeconds = 0.7;

double spoken_start(const TimedText& word) { return std::max(word.start, word.end - kMaxWordSeconds); }

// `turns` are those of one speaker.
double fit_of(const TimedText& word, const std::vector<Turn>& turns) {
  const double start = spoken_start(word);
  double covered = 0;
  double distance = kMaxDistanceSeconds;
  auto turn = std::ranges::lower_bound(turns, start - kMaxDistanceSeconds, {}, &Turn::end);
  for (; turn != turns.end() && turn->start < word.end + kMaxDistanceSeconds; ++turn) {
    const double overlap = std::min(word.end, turn->end) - std::max(start, turn->start);
    covered += std::max(overlap, 0.0);
    distance = std::min(distance, std::max(-overlap, 0.0));
  }
  return covered / std::max(word.end - start, kMinWordSeconds) - kCostOfDistance * distance;
}

double cost_of_change(const TimedText& before, const TimedText& word, bool starts_segment) {
  const std::string_view text = trim(before.text);
  if (ends_sentence(text) || spoken_start(word) - before.end > kLongPauseSeconds) return kCostAfterSentence;
  return starts_segment || ends_clause(text) ? kCostAfterClause : kCostInClause;
}

// Takes the words from `first` up to `end`, and the tokens whose text starts within them.
Segment part_of(const Segment& whole, std::size_t first, std::size_t end) {
  Segment part = whole;
  if (first == 0 && end == whole.words.size()) return part;
  part.words = {whole.words.begin() + static_cast<std::ptrdiff_t>(first),
                whole.words.begin() + static_cast<std::ptrdiff_t>(end)};
  part.start = part.words.front().start;
  part.end = part.words.back().end;
  part.speaker_turn = whole.speaker_turn && end == whole.words.size();
  part.text.clear();
  for (const TimedText& word : part.words) part.text += word.text;

  std::size_t first_byte = 0;
  for (std::size_t i = 0; i < first; ++i) first_byte += whole.words[i].text.size();
  part.tokens.clear();
  part.token_details.clear();
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < whole.token_details.size(); ++i) {
    // A token without text, such as the rest of a character, stays with the text before it.
    const std::size_t size = whole.token_details[i].text.size();
    const std::size_t byte = size == 0 && bytes > 0 ? bytes - 1 : bytes;
    bytes += size;
    if (byte < first_byte || (byte >= first_byte + part.text.size() && end < whole.words.size())) continue;
    part.tokens.push_back(whole.tokens.at(i));
    part.token_details.push_back(whole.token_details[i]);
  }
  return part;
}

}  // namespace

std::vector<int> speakers_of_words(std::span<const Segment> segments, std::span<const Turn> turns) {
  std::vector<std::vector<Turn>> turns_of(1);
  for (const Turn& turn : turns) {
    turns_of.resize(std::max<std::size_t>(turns_of.size(), turn.speaker + 1));
    turns_of[turn.speaker].push_back(turn);
  }
  std::vector<double> scores(turns_of.size());
  const auto best_speaker = [&] { return static_cast<int>(std::ranges::max_element(scores) - scores.begin()); };
  std::vector<std::vector<int>> previous;  // [word][speaker]: the best speaker for the word before.
  const TimedText* before = nullptr;
  for (const Segment& segment : segments) {
    for (const TimedText& word : segment.words) {
      const int best = best_speaker();
      const double changed = scores[best] - (before ? cost_of_change(*before, word, &word == segment.words.data()) : 0);
      previous.emplace_back();
      for (int speaker = 0; speaker < std::ssize(scores); ++speaker) {
        previous.back().push_back(changed > scores[speaker] ? best : speaker);
        scores[speaker] = std::max(scores[speaker], changed) + fit_of(word, turns_of[speaker]);
      }
      before = &word;
    }
  }
  std::vector<int> speakers(previous.size());
  int speaker = best_speaker();
  for (std::size_t word = speakers.size(); word-- > 0; speaker = previous[word][speaker]) speakers[word] = speaker;
  return speakers;
}

std::vector<Segment> split_by_speaker(std::span<const Segment> segments, std::span<const std::string> speakers) {
  std::vector<Segment> parts;
  std::string latest = speakers.empty() ? "" : speakers.front();
  for (const Segment& segment : segments) {
    if (segment.words.empty()) parts.emplace_back(segment).speaker = latest;
    for (std::size_t first = 0, end = 1; end <= segment.words.size(); ++end) {
      if (end < segment.words.size() && speakers[end] == speakers[first]) continue;
      latest = parts.emplace_back(part_of(segment, first, end)).speaker = speakers[first];
      first = end;
    }
    speakers = speakers.subspan(segment.words.size());
  }
  int id = 0;
  for (Segment& part : parts) part.id = id++;
  return parts;
}

}  // namespace fluister::speakers
