#include "whisper/window_text.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "audio/mel_stream.h"
#include "fluister/languages.h"
#include "fluister/stages.h"
#include "text/trim.h"
#include "whisper/recovery/missed_speech.h"
#include "whisper/recovery/missing_timestamps.h"
#include "whisper/word_times.h"

namespace fluister {
namespace {

constexpr int kFramesLeftOfMusic = 500;

void add_tokens(Segment& segment, const Tokenizer& tokenizer, const DecodeResult& result,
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

WindowText read_window_text(const DecodeResult& result, std::int64_t first_frame, std::span<const float> detected,
                            const RuleContext& context) {
  const Attempt& attempt = result.attempt;
  const Tokenizer& tokenizer = context.tokenizer;
  const Token first_timestamp = context.first_timestamp();
  const int frames = context.frames;
  const bool aligned = result.token_frames.size() > 1;
  WindowSpans window = split_at_timestamps(attempt.tokens, first_timestamp, frames);
  const bool untimed = aligned && window.spans.back().tokens.back() < first_timestamp &&
                       context.policy.is_on(RecoveryRule::align_untimed_text);
  if (untimed) {
    const bool is_cut_anywhere = context.is_open_ended && frames == kWindowFrames;
    window = split_at_sentences(attempt.tokens, result.token_frames,
                                is_cut_anywhere || attempt.ending != Ending::end_of_text, context);
  }
  const bool finds_skips = aligned && context.policy.is_on(RecoveryRule::find_skipped_speech);
  if (finds_skips) {
    RuleContext covered = context;
    covered.frames = std::min(window.next_window, frames);
    covered.speech = detected.first(covered.frames);
    for (const TimedSpan& span : std::exchange(window.spans, {})) {
      const std::span token_frames =
          std::span(result.token_frames).subspan(span.tokens.data() - attempt.tokens.data(), span.tokens.size() + 1);
      cut_at_skipped_speech(span, token_frames, covered, window.spans);
    }
  }

  WindowText text = {.unfinished = tokenizer.decode(window.unfinished),
                     .next_window = std::min(window.next_window, frames),
                     .broke_off = !attempt.tokens.empty() && attempt.tokens.back() < first_timestamp};
  for (const TimedSpan& span : window.spans) {
    // The model can place a time in the padding.
    FrameRange range = {std::min(span.start, frames), std::min(span.end, frames)};
    // The first timestamp lies within the first second, however long the music before the first word.
    if (const FrameRange voiced = trim_to_speech(context.speech, range);
        !result.survey.instrumental.empty() && voiced.size() > 0)
      range = voiced;
    Segment segment = {
        .seek = first_frame,
        .start = seconds_of_frames(first_frame + range.begin),
        .end = seconds_of_frames(first_frame + range.end),
        .temperature = attempt.temperature,
        .average_log_probability = attempt.average_log_probability,
        .compression_ratio = attempt.compression_ratio,
        .no_speech_probability = attempt.no_speech_probability,
        .language = std::string(language_code(result.survey.language.language)),
    };
    if (const std::string words = tokenizer.decode(span.tokens); !trim(words).empty()) {
      if (range.size() > 0 || untimed) {
        add_tokens(segment, tokenizer, result, span.tokens);
      } else {
        text.after_end += words;
      }
    }
    text.ranges.push_back(untimed && !finds_skips ? FrameRange{0, text.next_window} : range);
    text.segments.push_back(std::move(segment));
  }
  // Singing may start in the last seconds of music, which were too few to tell.
  if (context.is_open_ended && frames == kWindowFrames && attempt.tokens.empty() && !result.survey.instrumental.empty())
    text.next_window = frames - kFramesLeftOfMusic;
  text.covered = text.ranges;
  if (!aligned) return text;
  time_words(text.segments, {first_frame, context.speech.first(text.next_window)});
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    Segment& segment = text.segments[i];
    const auto frame_of = [&](double seconds) { return static_cast<int>(frames_of_seconds(seconds) - first_frame); };
    if (finds_skips) {
      text.covered[i] = {std::min(text.ranges[i].begin, frame_of(segment.start)),
                         std::max(text.ranges[i].end, frame_of(segment.end))};
    }
    if (context.options.word_timestamps) continue;
    segment.words.clear();
    if (!untimed) {
      segment.start = seconds_of_frames(first_frame + text.ranges[i].begin);
      segment.end = seconds_of_frames(first_frame + text.ranges[i].end);
    }
    for (TimedText& token : segment.token_details)
      std::tie(token.start, token.end) = std::tie(segment.start, segment.end);
  }
  return text;
}

}  // namespace fluister
