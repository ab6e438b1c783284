#include "output/subtitles.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/sorting.h"
#include "output/cues.h"
#include "text/words.h"

namespace fluister {
namespace {

// A shorter gap between lyrics is not worth clearing the screen for.
constexpr std::int64_t kMinClearedGap = 1000;

// NOLINTBEGIN(misc-misleading-bidirectional)
constexpr const char* kRightToLeftEmbedding = "\u202b";
constexpr const char* kPopDirection = "\u202c";
// NOLINTEND(misc-misleading-bidirectional)

struct Entry {
  std::int64_t start;
  std::int64_t end;
  std::string text;
};

std::string timestamp(std::int64_t time, OutputFormat format) {
  if (format == OutputFormat::lrc)
    return fmt::format("{:02}:{:02}.{:02}", time / 60'000, time / 1000 % 60, time / 10 % 100);
  const bool subrip = format == OutputFormat::srt;
  const std::string hours = subrip || time >= 3'600'000 ? fmt::format("{:02}:", time / 3'600'000) : "";
  return fmt::format("{}{:02}:{:02}{}{:03}", hours, time / 60'000 % 60, time / 1000 % 60, subrip ? ',' : '.',
                     time % 1000);
}

// `mark(word, escaped)` returns the text to write for each word.
template <typename Mark>
std::string text_of(const Cue& cue, OutputFormat format, const Mark& mark) {
  const bool has_voices = format == OutputFormat::vtt && !cue.source.empty();
  std::string text = has_voices ? fmt::format("<v {}>", escape_text(cue.source, format))
                                : escape_text(source_label(cue.source), format);
  // Renderers lay each line out from left to right, unless it is an embedding of the other direction.
  const auto has_letters = [](const CueWord& word) {
    return word.text.find_first_not_of("0123456789.,%") != std::string::npos;
  };
  const auto first_with_letters = std::ranges::find_if(cue.words, has_letters);
  const bool is_embedded = format != OutputFormat::lrc && first_with_letters != cue.words.end() &&
                           is_right_to_left(first_with_letters->text);
  const std::string open = is_embedded ? kRightToLeftEmbedding : "";
  const std::string close = is_embedded ? kPopDirection : "";
  text = has_voices ? text + open : open + text;
  for (const CueWord& word : cue.words) {
    if (word.starts_line && format != OutputFormat::lrc) {
      text += fmt::format("{}\n{}", close, open);
    } else if (word.after_space && &word != &cue.words.front()) {
      text += ' ';
    }
    text += mark(word, escape_text(word.text, format));
  }
  return text + close;
}

// Highlighting shows a cue once for each of its words.
std::vector<Entry> entries_of(const std::vector<Cue>& cues, OutputFormat format, bool highlights) {
  std::vector<Entry> entries;
  for (const Cue& cue : cues) {
    for (std::size_t i = 0; i < (highlights ? cue.words.size() : 1); ++i) {
      const auto mark = [&](const CueWord& word, const std::string& text) {
        return highlights && &word == &cue.words[i] ? fmt::format("<u>{}</u>", text) : text;
      };
      const std::int64_t start = i == 0 ? cue.start : std::clamp(cue.words[i].start, cue.start, cue.end);
      const bool is_last = !highlights || i + 1 == cue.words.size();
      const std::int64_t end = is_last ? cue.end : std::clamp(cue.words[i + 1].start, cue.start, cue.end);
      if (start < end) entries.push_back({start, end, text_of(cue, format, mark)});
    }
  }
  sort_stably(entries, &Entry::start);
  return entries;
}

// In LRC a line stays on screen until the next one, so an empty line is written to clear it. Enhanced LRC has a time
// before each word.
std::string format_lrc(const std::vector<Cue>& cues, bool highlights) {
  constexpr OutputFormat kLrc = OutputFormat::lrc;
  const auto mark = [&](const CueWord& word, const std::string& text) {
    return highlights ? fmt::format("<{}>{}", timestamp(word.start, kLrc), text) : text;
  };
  std::string file;
  for (auto cue = cues.begin(); cue != cues.end(); ++cue) {
    file += fmt::format("[{}]{}\n", timestamp(cue->start, kLrc), text_of(*cue, kLrc, mark));
    if (cue + 1 == cues.end() || cue[1].start - cue->end >= kMinClearedGap)
      file += fmt::format("[{}]\n", timestamp(cue->end, kLrc));
  }
  return file;
}

}  // namespace

std::string time_range(std::int64_t start, std::int64_t end, OutputFormat format) {
  return fmt::format("{} --> {}", timestamp(start, format), timestamp(end, format));
}

std::string format_subtitles(const Transcript& transcript, OutputFormat format, const SubtitleOptions& options) {
  // Lyrics follow the singing exactly.
  SubtitleOptions timing = options;
  if (format == OutputFormat::lrc) timing.min_seconds = timing.max_characters_per_second = timing.min_gap = 0;
  const std::vector<Cue> cues = make_cues(transcript, timing);
  if (format == OutputFormat::lrc) return format_lrc(cues, options.highlight_words);
  std::string file = format == OutputFormat::vtt ? "WEBVTT\n\n" : "";
  int number = 0;
  for (const Entry& entry : entries_of(cues, format, options.highlight_words)) {
    if (format == OutputFormat::srt) file += fmt::format("{}\n", ++number);
    file += fmt::format("{}\n{}\n\n", time_range(entry.start, entry.end, format), entry.text);
  }
  return file;
}

}  // namespace fluister
