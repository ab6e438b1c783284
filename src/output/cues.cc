#include "output/cues.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "base/sorting.h"
#include "text/words.h"

namespace fluister {
namespace {

// In milliseconds.
constexpr std::int64_t kLongPause = 1000;
constexpr std::int64_t kShortPause = 300;
constexpr std::int64_t kShortestWord = 10;

// The costs that cut() minimizes when it splits a sentence into cues. Each cue also costs the square of the fraction of
// its characters that it leaves unused, which is at most 1.
constexpr double kCostOfCue = 1;
constexpr double kCostOfBreakInClause = 1;

struct Word : CueWord {
  int width = 0;
  bool ends_segment = false;
  bool ends_turn = false;
  std::string source;  // See source_name().
};

using Words = std::span<const Word>;

// Estimates word times for a segment that has none, by giving every character the same duration.
std::vector<TimedText> estimate_words(const Segment& segment) {
  std::vector<TimedText> characters;
  for (const char byte : plain_line(segment.text)) {
    if (characters.empty() || !(is_continuation(byte) || characters.back().text == " ")) characters.emplace_back();
    characters.back().text += byte;
  }
  if (characters.empty()) return {};
  const double length = (segment.end - segment.start) / static_cast<double>(characters.size());
  for (std::size_t i = 0; i < characters.size(); ++i) {
    characters[i].start = segment.start + static_cast<double>(i) * length;
    characters[i].end = characters[i].start + length;
  }
  std::vector<TimedText> words = join_into_words(characters);
  if (segment.text.starts_with(' ')) words.front().text = fmt::format(" {}", words.front().text);
  words.front().start = segment.start;
  words.back().end = segment.end;
  return words;
}

void add_words(const Segment& segment, std::vector<Word>& words) {
  const std::string source = source_name(segment);
  bool after_space = false;
  for (const TimedText& word : segment.words.empty() ? estimate_words(segment) : segment.words) {
    std::string text = plain_line(word.text);
    after_space = after_space || text.empty() || !word.text.starts_with(text);
    if (text.empty()) continue;
    const int width = character_count(text);
    const bool before_space = !word.text.ends_with(text);
    words.push_back({{std::move(text), after_space, milliseconds(word.start), milliseconds(word.end)}, width});
    words.back().source = source;
    after_space = before_space;
  }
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

bool must_break(const Word& word, const Word& next) {
  const std::int64_t pause = next.start - word.end;
  if (pause >= kLongPause || word.ends_turn || word.source != next.source) return true;
  return ends_sentence(word.text) && (!may_be_abbreviation(word.text) || word.ends_segment || pause >= kShortPause);
}

bool is_natural_break(const Word& word, const Word& next) {
  return ends_clause(word.text) || next.start - word.end >= kShortPause;
}

// Greedy line wrapping.
class Wrapping {
 public:
  // The first line starts with a label of `label_width`.
  Wrapping(int width, int label_width) : width_(width), label_width_(label_width) {}

  // Returns whether `word` starts a new line.
  bool add(const Word& word) {
    const std::int64_t longer = used_ + (word.after_space ? 1 : 0) + word.width;
    const bool wraps = used_ > 0 && longer > width_;
    used_ = used_ == 0 ? label_width_ + word.width : wraps ? word.width : longer;
    lines_ += wraps ? 1 : 0;
    return wraps;
  }
  int lines() const { return lines_; }

 private:
  int width_;
  int label_width_;
  std::int64_t used_ = 0;
  int lines_ = 1;
};

int count_lines(Words words, Wrapping wrapping) {
  for (const Word& word : words) wrapping.add(word);
  return wrapping.lines();
}

// Breaks a cue into the fewest lines possible, and makes their lengths as even as possible.
Cue lay_out(Words words, int width, int label_width) {
  const int lines = count_lines(words, {width, label_width});
  for (int too_narrow = 0; width - too_narrow > 1;) {
    const int middle = too_narrow + (width - too_narrow) / 2;
    (count_lines(words, {middle, label_width}) > lines ? too_narrow : width) = middle;
  }
  Wrapping wrapping(width, label_width);
  Cue cue;
  for (const Word& word : words) cue.words.emplace_back(word).starts_line = wrapping.add(word);
  return cue;
}

// Splits one sentence into cues at the lowest total cost, by dynamic programming from its end.
std::vector<Cue> cut(Words words, const SubtitleOptions& options, int label_width) {
  const double room = static_cast<double>(options.max_line_width) * options.max_line_count;
  std::vector<double> costs(words.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<std::size_t> ends(words.size());
  costs.back() = 0;
  std::vector<bool> breaks_well(words.size(), true);
  for (std::size_t i = 0; i + 1 < words.size(); ++i) breaks_well[i] = is_natural_break(words[i], words[i + 1]);
  for (std::size_t first = words.size(); first-- > 0;) {
    Wrapping wrapping(options.max_line_width, label_width);
    double characters = 0;
    for (std::size_t last = first; last < words.size(); ++last) {
      wrapping.add(words[last]);
      const bool fits = wrapping.lines() <= options.max_line_count &&
                        (!options.max_words || std::cmp_less(last - first, *options.max_words)) &&
                        static_cast<double>(words[last].end - words[first].start) <= 1000 * options.max_seconds;
      if (!fits && last > first) break;
      characters += words[last].width + (words[last].after_space ? 1 : 0);
      const double unused = std::max(0.0, 1 - characters / room);
      const double cost =
          kCostOfCue + unused * unused + (breaks_well[last] ? 0 : kCostOfBreakInClause) + costs[last + 1];
      if (cost > costs[first]) continue;
      costs[first] = cost;
      ends[first] = last + 1;
    }
  }
  std::vector<Cue> cues;
  for (std::size_t first = 0; first < words.size(); first = ends[first]) {
    cues.push_back(lay_out(words.subspan(first, ends[first] - first), options.max_line_width, label_width));
  }
  return cues;
}

}  // namespace

std::vector<Cue> make_cues(const Transcript& transcript, const SubtitleOptions& options) {
  std::map<std::pair<std::optional<int>, std::optional<int>>, std::vector<Word>> parts;
  for (const Segment& segment : transcript.segments) add_words(segment, parts[{segment.track, segment.channel}]);
  std::vector<Cue> cues;
  for (auto& [numbers, words] : parts) {
    give_each_a_length(words, milliseconds(options.max_seconds));
    for (std::size_t first = 0, end = 1; end <= words.size(); ++end) {
      if (end < words.size() && !must_break(words[end - 1], words[end])) continue;
      const std::string& source = words[first].source;
      for (Cue& cue : cut(Words(words).subspan(first, end - first), options, character_count(source_label(source))))
        cues.emplace_back(std::move(cue)).source = source;
      first = end;
    }
  }
  sort_stably(cues, &Cue::start);
  return cues;
}

std::int64_t milliseconds(double seconds) { return std::llrint(std::clamp(seconds, 0.0, 1e12) * 1000); }

std::string source_name(const Segment& segment) {
  if (!segment.speaker.empty()) return plain_line(segment.speaker);
  const std::string track = segment.track ? fmt::format("Track {}", *segment.track) : "";
  const std::string channel = segment.channel ? fmt::format("Channel {}", *segment.channel) : "";
  return track + (segment.track && segment.channel ? ", " : "") + channel;
}

std::string source_label(std::string_view name) { return name.empty() ? "" : fmt::format("[{}] ", name); }

}  // namespace fluister
