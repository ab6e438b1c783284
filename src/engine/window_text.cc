#include "engine/window_text.h"

#include <algorithm>
#include <utility>

#include "audio/mel_stream.h"
#include "engine/word_times.h"
#include "fluister/languages.h"
#include "fluister/stages.h"
#include "search/timed_spans.h"
#include "text/trim.h"
#include "text/words.h"

namespace fluister {
namespace {

constexpr int kUsualTokenFrames = 30;
constexpr int kLeastProgress = 100;  // In frames. Less is not worth another window.

// For text without timestamps. If it `goes_on`, its last word may be cut. That is left to the next window, and with it
// a sentence that begins late.
WindowSpans split_at_sentences(const Tokenizer& tokenizer, const WindowResult& result, int frames, bool goes_on) {
  const std::span<const Token> tokens = result.attempt.tokens;
  const std::vector<int>& starts = result.token_frames;
  const std::vector<std::string> texts = tokenizer.spell(tokens);
  std::vector<std::size_t> borders = {0};
  std::size_t last_word = 0;
  std::string word;
  for (std::size_t i = 0; i < tokens.size(); word += texts[i++]) {
    if (!starts_word(word, texts[i])) continue;
    if (ends_sentence(word) && !may_be_abbreviation(word)) borders.push_back(i);
    last_word = i;
    word.clear();
  }
  goes_on = goes_on && starts[last_word] >= kLeastProgress;
  const std::size_t end = !goes_on ? tokens.size() : starts[borders.back()] >= frames / 2 ? borders.back() : last_word;
  if (borders.back() < end) borders.push_back(end);

  WindowSpans window = {.next_window = goes_on ? starts[end] : frames, .unfinished = tokens.subspan(end)};
  for (std::size_t i = 1; i < borders.size(); ++i) {
    window.spans.push_back(
        {starts[borders[i - 1]], starts[borders[i]], tokens.subspan(borders[i - 1], borders[i] - borders[i - 1])});
  }
  return window;
}

// A sentence that the model skipped is aligned with the word before or after it, or with the punctuation between.
// Cuts `span` there, and leaves each side a word's worth of time.
void cut_at_dropped_speech(TimedSpan span, const Tokenizer& tokenizer, const WindowResult& result,
                           std::span<const float> speech, std::vector<TimedSpan>& spans) {
  const auto own_frames = result.token_frames.begin() + (span.tokens.data() - result.attempt.tokens.data());
  std::vector<int> starts(own_frames, own_frames + std::ssize(span.tokens) + 1);
  // What follows is left to the next window.
  for (int& start : starts) start = std::min(start, static_cast<int>(speech.size()));
  const std::vector<std::string> texts = tokenizer.spell(span.tokens);
  const auto holds_dropped_speech = [&](int from, int until) {
    until = std::min(until, static_cast<int>(speech.size()));
    return from < until && count_sure_speech(speech.subspan(from, until - from)) >= kLeastDroppedSpeech;
  };
  // Speech within its timestamps may also be aligned with a neighbour's token, or with the end of the text.
  if (starts.front() < starts.back()) {
    if (holds_dropped_speech(span.start, starts.front()) && starts.front() < span.end) span.start = starts.front();
    if (holds_dropped_speech(starts.back(), span.end) && starts.back() > span.start) span.end = starts.back();
  }
  spans.push_back(span);
  std::size_t first = 0;
  std::string word;
  bool has_words = false;
  for (std::size_t i = 0; i < texts.size(); word += texts[i++]) {
    if (texts[i].empty()) continue;
    const bool begins_word = word.empty() || starts_word(word, texts[i]);
    if (begins_word) word.clear();
    const bool is_first = !std::exchange(has_words, true);
    if (!holds_dropped_speech(starts[i], starts[i + 1])) continue;
    // The model listens for a word's start until it finds it.
    std::size_t border = i;
    if (!begins_word) {
      for (std::string whole = word; border < texts.size() && !starts_word(whole, texts[border]);)
        whole += texts[border++];
    }
    const int until = starts[i];
    const int from = begins_word ? std::max(until, starts[i + 1] - kUsualTokenFrames) : starts[i + 1];
    if (is_first || border <= first) {
      spans.back().start = std::max(span.start, from);
      if (span.end <= from) spans.back().end = std::max(starts.back(), from + kFramesPerTimestamp);
    } else {
      spans.back().end = std::max(until, spans.back().start + kFramesPerTimestamp);
      if (border == texts.size()) break;
      spans.back().tokens = span.tokens.subspan(first, border - first);
      spans.push_back({from, std::max(span.end, from + kFramesPerTimestamp), span.tokens.subspan(first = border)});
    }
  }
}

void add_tokens(Segment& segment, const Tokenizer& tokenizer, const WindowResult& result,
                std::span<const Token> tokens) {
  segment.tokens.assign(tokens.begin(), tokens.end());
  segment.speaker_turn = std::find(tokens.begin(), tokens.end(), tokenizer.special().start_of_lm) != tokens.end();
  std::size_t index = tokens.data() - result.attempt.tokens.data();
  for (std::string& text : tokenizer.spell(tokens)) {
    segment.text += text;
    TimedText detail = {std::move(text), segment.start, segment.end, result.attempt.probabilities[index]};
    if (!result.token_frames.empty()) {
      detail.start = seconds_of_frames(segment.seek + result.token_frames[index]);
      detail.end = seconds_of_frames(segment.seek + result.token_frames[index + 1]);
    }
    // A character lasts until its last token ends.
    if (detail.text.empty() && !segment.token_details.empty() && !result.token_frames.empty()) {
      const auto owner = std::find_if(segment.token_details.rbegin(), segment.token_details.rend() - 1,
                                      [](const TimedText& earlier) { return !earlier.text.empty(); });
      owner->end = detail.start = detail.end;
    }
    segment.token_details.push_back(std::move(detail));
    ++index;
  }
}

}  // namespace

WindowText read_window_text(const Tokenizer& tokenizer, const WindowResult& result, std::int64_t first_frame,
                            std::span<const float> speech, const TranscribeOptions& options) {
  const Attempt& attempt = result.attempt;
  const Token first_timestamp = tokenizer.special().first_timestamp;
  const int frames = static_cast<int>(speech.size());
  const bool aligned = !result.token_frames.empty();
  WindowSpans window = split_at_timestamps(attempt.tokens, first_timestamp, frames);
  const bool untimed = aligned && window.spans.back().tokens.back() < first_timestamp && !options.sequential;
  const bool is_cut_anywhere = !options.voice_detection && frames == kWindowFrames;
  if (untimed)
    window = split_at_sentences(tokenizer, result, frames, is_cut_anywhere || attempt.ending != Ending::end_of_text);
  if (result.is_suspect) {
    for (const TimedSpan& span : std::exchange(window.spans, {}))
      cut_at_dropped_speech(span, tokenizer, result, speech.first(std::min(window.next_window, frames)), window.spans);
  }

  WindowText text = {.unfinished = tokenizer.decode(window.unfinished),
                     .next_window = std::min(window.next_window, frames),
                     .broke_off = !attempt.tokens.empty() && attempt.tokens.back() < first_timestamp};
  for (const TimedSpan& span : window.spans) {
    // The model can place a time in the padding.
    const FrameRange range = {std::min(span.start, frames), std::min(span.end, frames)};
    Segment segment = {
        .seek = first_frame,
        .start = seconds_of_frames(first_frame + range.begin),
        .end = seconds_of_frames(first_frame + range.end),
        .temperature = attempt.temperature,
        .average_log_probability = attempt.average_log_probability,
        .compression_ratio = attempt.compression_ratio,
        .no_speech_probability = attempt.no_speech_probability,
        .language = std::string(language_code(result.language)),
    };
    if (const std::string words = tokenizer.decode(span.tokens); !trim(words).empty()) {
      if (range.size() > 0 || untimed) {
        add_tokens(segment, tokenizer, result, span.tokens);
      } else {
        text.left_out += words;
      }
    }
    text.worded.push_back(untimed && !result.is_suspect ? FrameRange{0, text.next_window} : range);
    text.segments.push_back(std::move(segment));
  }
  if (aligned) time_words(text.segments, {first_frame, speech.first(text.next_window)});
  return text;
}

}  // namespace fluister
