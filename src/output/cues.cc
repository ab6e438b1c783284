#include "output/cues.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "base/sorting.h"
#include "output/cue_times.h"
#include "output/cue_words.h"
#include "text/words.h"

namespace fluister {
namespace {

using Words = std::span<const BreakableWord>;

constexpr double kImpossible = std::numeric_limits<double>::infinity();

// The costs that are minimized, in the order of Boundary where they are lists. A line or a cue also costs the square of
// the fraction of its characters that it leaves unused, which makes their lengths even.
constexpr std::array kCostsOfLineBreak = {0.0, 0.0, 0.0, 0.15, 0.4, 2.5, 5.0};
constexpr std::array kCostsOfCueBreak = {0.0, 0.0, 0.0, 0.7, 1.0, 3.0, 6.0};
constexpr double kCostOfCue = 1;
// A sentence shares its cue with the next only if it would otherwise be too short.
constexpr double kCostOfJoinedSentences = 3;
constexpr double kCostOfShortCue = 5;
// Keeps a text on one line whenever it fits.
constexpr double kCostOfLine = 1;

double squared(double value) { return value * value; }

// The best way to break the words from one word on into lines. It grows by one word at a time.
class LineBreaks {
 public:
  LineBreaks(Words words, const SubtitleOptions& options)
      : words_(words),
        options_(options),
        label_width_(character_count(source_label(words.front().source))),
        ways_{{{0, 0}}} {}

  // Takes in the next word, and returns the cost of the lines so far.
  double add_word() {
    const std::size_t end = ways_.size();
    std::vector<Way> ways(std::min<std::size_t>(end, options_.max_line_count) + 1);
    std::int64_t width = 0;
    for (std::size_t first = end; first-- > 0;) {
      width += words_[first].width + (first == 0 ? label_width_ : 0) +
               (first + 1 < end && words_[first + 1].after_space ? 1 : 0);
      if (width > options_.max_line_width && first + 1 < end) break;
      const double own =
          squared(std::max(0.0, 1 - static_cast<double>(width) / options_.max_line_width)) +
          (first == 0 ? 0 : kCostOfLine + kCostsOfLineBreak.at(static_cast<std::size_t>(words_[first - 1].after)));
      for (std::size_t lines = 1; lines < ways.size() && lines <= ways_[first].size(); ++lines) {
        if (const double cost = ways_[first][lines - 1].cost + own; cost < ways[lines].cost)
          ways[lines] = {cost, first};
      }
    }
    return std::ranges::min(ways_.emplace_back(std::move(ways)), {}, &Way::cost).cost;
  }

  // The part of the best cost that is due to where the lines break.
  double cost_of_breaks() const {
    double cost = 0;
    for (const std::size_t first : line_starts())
      cost += kCostsOfLineBreak.at(static_cast<std::size_t>(words_[first - 1].after));
    return cost;
  }

  // The first word of each line but the first.
  std::vector<std::size_t> line_starts() const {
    std::vector<std::size_t> starts;
    std::size_t end = ways_.size() - 1;
    for (auto lines = std::ranges::min_element(ways_.back(), {}, &Way::cost) - ways_.back().begin(); lines > 1; --lines)
      end = starts.emplace_back(ways_[end][lines].last_line);
    return starts;
  }

 private:
  struct Way {
    double cost = kImpossible;
    std::size_t last_line = 0;  // Its first word.
  };

  Words words_;
  const SubtitleOptions& options_;
  int label_width_;
  std::vector<std::vector<Way>> ways_;  // [number of words][number of lines]
};

struct Choice {
  double cost = kImpossible;  // Of this cue and all later ones.
  std::size_t words = 1;
  std::vector<std::size_t> line_starts;
};

// Whether the cue of the words from `first` to `last` cannot be shown long enough, even in the free time around it.
bool is_too_short(Words words, std::size_t first, std::size_t last, const SubtitleOptions& options) {
  if (last + 1 == words.size()) return false;
  const std::int64_t from = std::max(words[first].start - kMaxCueShift, first == 0 ? 0 : words[first - 1].end);
  return words[last + 1].start - from < milliseconds(options.min_seconds + options.min_gap) && options.min_seconds > 0;
}

// `later` holds the best choices for the words after `first`.
Choice choose_cue(Words words, std::size_t first, const std::vector<Choice>& later, const SubtitleOptions& options) {
  const double room = static_cast<double>(options.max_line_width) * options.max_line_count;
  LineBreaks lines(words.subspan(first), options);
  Choice best;
  double characters = 0;
  double joins = 0;
  for (std::size_t last = first; last < words.size(); ++last) {
    const bool fits = lines.add_word() < kImpossible &&
                      (!options.max_words || std::cmp_less(last - first, *options.max_words)) &&
                      static_cast<double>(words[last].end - words[first].start) <= 1000 * options.max_seconds;
    if (!fits && last > first) break;
    characters += words[last].width + (words[last].after_space ? 1 : 0);
    const double cost = kCostOfCue + squared(std::max(0.0, 1 - characters / room)) + joins + lines.cost_of_breaks() +
                        kCostsOfCueBreak.at(static_cast<std::size_t>(words[last].after)) +
                        (is_too_short(words, first, last, options) ? kCostOfShortCue : 0) + later[last + 1].cost;
    if (cost <= best.cost) best = {cost, last + 1 - first, lines.line_starts()};
    if (words[last].after == Boundary::forced) break;
    if (words[last].after == Boundary::sentence) joins += kCostOfJoinedSentences;
  }
  return best;
}

// Splits the words into cues at the lowest total cost, by dynamic programming from the end.
std::vector<Cue> cut(Words words, const SubtitleOptions& options) {
  std::vector<Choice> choices(words.size() + 1);
  choices.back().cost = 0;
  for (std::size_t first = words.size(); first-- > 0;) choices[first] = choose_cue(words, first, choices, options);
  std::vector<Cue> cues;
  for (std::size_t first = 0; first < words.size(); first += choices[first].words) {
    const Words own = words.subspan(first, choices[first].words);
    Cue& cue = cues.emplace_back(Cue{{own.begin(), own.end()}, own.front().source});
    for (const std::size_t word : choices[first].line_starts) cue.words[word].starts_line = true;
  }
  return cues;
}

}  // namespace

std::vector<Cue> make_cues(const Transcript& transcript, const SubtitleOptions& options) {
  std::vector<Cue> cues;
  for (const std::vector<BreakableWord>& words : words_for_cues(transcript, options)) {
    std::vector<Cue> own = cut(words, options);
    time_cues(own, options, milliseconds(transcript.duration));
    std::ranges::move(own, std::back_inserter(cues));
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
