#include "output/cue_words.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "output/word_timing.h"
#include "text/phrases.h"
#include "text/words.h"

namespace fluister {
namespace {

// In milliseconds.
constexpr std::int64_t kLongPause = 1000;
constexpr std::int64_t kShortPause = 300;
constexpr std::int64_t kShortestWord = 10;
constexpr int kMaxLayers = 1000;

struct Word : BreakableWord {
  std::string_view language;
  bool ends_segment = false;
  bool ends_turn = false;
  bool starts_phrase = true;  // Meaningful only without a space before it.
};

void add_words(const Segment& segment, std::string_view language, std::vector<Word>& words) {
  const std::string source = source_name(segment);
  std::vector<std::string> texts;
  bool after_space = !words.empty() && lacks_space_between(words.back().text, segment.text);
  for (const TimedText& word : segment.words.empty() ? timed_anew(segment) : segment.words) {
    const std::string text = plain_line(word.text);
    after_space = after_space || text.empty() || !word.text.starts_with(text);
    if (text.empty()) continue;
    Word& added = words.emplace_back();
    static_cast<CueWord&>(added) = {text, after_space, milliseconds(word.start), milliseconds(word.end)};
    added.width = character_count(text);
    added.source = source;
    added.language = language;
    texts.push_back(text);
    after_space = !word.text.ends_with(text);
  }
  const std::vector<bool> starts = find_phrase_starts(texts, language);
  for (std::size_t i = 1; i < starts.size(); ++i) words[words.size() - starts.size() + i].starts_phrase = starts[i];
  if (words.empty()) return;
  words.back().ends_segment = true;
  words.back().ends_turn = words.back().ends_turn || segment.speaker_turn;
}

void give_each_a_length(std::vector<Word>& words, std::int64_t longest) {
  if (words.empty()) return;
  // Words with the same time are moved earlier rather than later, so that none ends after the audio.
  std::int64_t limit = words.back().end;
  std::for_each(words.rbegin(), words.rend(), [&](Word& word) {
    word.end = std::min(word.end, limit);
    limit = word.start = std::min(word.start, word.end - kShortestWord);
  });
  limit = 0;
  for (Word& word : words) {
    word.start = std::max(word.start, limit);
    limit = word.end = std::max(std::min(word.end, word.start + longest), word.start + kShortestWord);
  }
}

Boundary boundary_between(const Word& word, const Word& next, const SubtitleOptions& options) {
  const std::int64_t pause = next.start - word.end;
  if (pause >= kLongPause || word.ends_turn || word.source != next.source) return Boundary::forced;
  const bool has_stop = ends_sentence(word.text);
  const bool seems_to_end = word.ends_segment || pause >= kShortPause;
  if (has_stop && (word.ends_segment || may_end_sentence(word.text, next.text, word.language)) &&
      (seems_to_end || !may_be_abbreviation(word.text)))
    return Boundary::sentence;
  // Without spaces or punctuation, nothing else would show where one phrase ends and the next begins.
  if (word.ends_segment && !next.after_space && !ends_clause(word.text)) return Boundary::forced;
  if (ends_clause(word.text)) return Boundary::clause;
  if (options.breaks_between_phrases) {
    if (!next.after_space && !next.starts_phrase) return Boundary::in_word;
    const bool is_name = is_capitalized(word.text) && is_capitalized(next.text) && word.text != "I";
    if (has_stop || is_name || leads_phrase(word.text, word.language)) return Boundary::in_phrase;
  }
  if (pause >= kShortPause) return Boundary::clause;
  return options.breaks_between_phrases && leads_phrase(next.text, next.language) ? Boundary::before_phrase
                                                                                  : Boundary::plain;
}

}  // namespace

std::vector<std::vector<BreakableWord>> words_for_cues(const Transcript& transcript, const SubtitleOptions& options) {
  std::map<std::tuple<std::optional<int>, std::optional<int>, int>, std::vector<Word>> parts;
  for (const Segment& segment : transcript.segments) {
    // A segment that starts well before the one above it has ended gets a list of its own, so both keep their times.
    const std::int64_t start = milliseconds(segment.words.empty() ? segment.start : segment.words.front().start);
    for (int layer = 0;; ++layer) {
      std::vector<Word>& words = parts[{segment.track, segment.channel, layer}];
      if (!words.empty() && words.back().end - start > kLongPause && layer < kMaxLayers) continue;
      add_words(segment, segment.language.empty() ? transcript.language : segment.language, words);
      break;
    }
  }
  std::vector<std::vector<BreakableWord>> lists;
  for (auto& [numbers, words] : parts) {
    give_each_a_length(words, milliseconds(options.max_seconds));
    for (std::size_t i = 0; i + 1 < words.size(); ++i)
      words[i].after = boundary_between(words[i], words[i + 1], options);
    lists.emplace_back(words.begin(), words.end());
  }
  return lists;
}

}  // namespace fluister
