#include "whisper/window_transcriber.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "audio/window_reader.h"
#include "whisper/recovery/failed_attempts.h"
#include "whisper/recovery/hallucination.h"
#include "whisper/recovery/missed_speech.h"
#include "whisper/recovery/repetition.h"
#include "whisper/word_times.h"

namespace fluister {
namespace {

std::string text_of(const WindowText& text) {
  std::string joined;
  for (const Segment& segment : text.segments) joined += segment.text;
  return joined;
}

// With the words that are in no segment.
std::string all_text_of(const WindowText& text) { return text_of(text) + text.after_end + text.unfinished; }

}  // namespace

WindowTranscriber::WindowTranscriber(const Tokenizer& tokenizer, std::shared_ptr<const DecodeSettings> settings,
                                     AudioWindow window, std::shared_ptr<PreviousText> previous)
    : tokenizer_(tokenizer),
      settings_(std::move(settings)),
      boundaries_(boundaries_for(options())),
      window_(std::move(window)),
      previous_(std::move(previous)),
      end_(window_.frames()),
      queue_{Span{{0, end_}}} {}

std::span<const float> WindowTranscriber::speech_of(FrameRange frames) const {
  return std::span(window_.speech).subspan(frames.begin, frames.size());
}

RuleContext WindowTranscriber::rule_context(const Span& span) const {
  return {recovery(), options(), tokenizer_, span.frames.size(), speech_of(span.frames)};
}

bool WindowTranscriber::is_missed(FrameRange wordless) const {
  return wordless.size() > 0 && has_missed_speech(speech_of(wordless), recovery().thresholds);
}

DecodeRequest WindowTranscriber::next_request() const {
  const Span& span = next_span();
  const std::size_t mel_bins = window_.features.values().size() / window_.speech.size();
  const std::span speech = speech_of(span.frames);
  return {
      .settings = settings_,
      .kind =
          span.kind == Span::Kind::missed_speech ? DecodeRequest::Kind::missed_speech : DecodeRequest::Kind::regular,
      .mel = window_.features.part(span.frames.begin * mel_bins, span.frames.size() * mel_bins),
      .speech = {speech.begin(), speech.end()},
      .previous_text = span.kind == Span::Kind::regular ? previous_->tokens() : previous_->hotwords(),
      .seed = static_cast<std::uint64_t>(position()) << 16,
  };
}

bool WindowTranscriber::accept(const DecodeResult& result) {
  const Span span = next_span();
  queue_.pop_front();
  std::vector<Item> items;
  if (result.needs_split) {
    items = split(span);
  } else {
    WindowText text = read_window_text(result, window_.first_frame + span.frames.begin, rule_context(span));
    items = span.kind == Span::Kind::missed_speech ? accept_retry(span, result.attempt, std::move(text))
                                                   : accept_text(span, result.attempt, std::move(text));
  }
  const auto is_empty_segment = [](const Item& item) {
    return std::holds_alternative<QueuedSegment>(item) && std::get<QueuedSegment>(item).segment.text.empty();
  };
  // A retry may fill the time of an empty segment, and must be compared with its true neighbours.
  if (boundaries_ == Boundaries::at_pauses) std::erase_if(items, is_empty_segment);
  if (items.empty() && !span.unfinished.empty()) add_doubt(span.frames, Doubt::Reason::no_words, span.unfinished);
  const bool has_words = std::ranges::any_of(
      items, [&](const Item& item) { return std::holds_alternative<QueuedSegment>(item) && !is_empty_segment(item); });
  queue_.insert(queue_.begin(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  for (; next_segment() != nullptr; queue_.pop_front()) {
    last_final_ = *next_segment();
    segments_.push_back(last_final_.segment);
    // Text that was aligned for another reason has word times too, but then only some segments would have them.
    if (!options().word_timestamps) segments_.back().words.clear();
  }
  if (finished()) window_.features = {};
  return has_words;
}

std::vector<WindowTranscriber::Item> WindowTranscriber::split(const Span& span) {
  previous_->clear();
  std::vector<Item> parts;
  for (const FrameRange part : split_at_pause(window_.speech, span.frames)) {
    parts.emplace_back(Span{part, Span::Kind::split});
  }
  return parts;
}

std::vector<WindowTranscriber::Item> WindowTranscriber::accept_text(const Span& span, const Attempt& attempt,
                                                                    WindowText text) {
  const int begin = span.frames.begin;
  std::vector<Item> items;
  if (is_silence(attempt, options())) {
    if (boundaries_ == Boundaries::at_pauses) retry_if_missed(span.frames, items);
    if (items.empty() && !all_text_of(text).empty())
      add_doubt(span.frames, Doubt::Reason::no_speech, all_text_of(text));
    return items;
  }
  const RuleContext context = rule_context(span);
  int covered_until = begin;
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    Segment& segment = text.segments[i];
    const FrameRange range = {begin + text.ranges[i].begin, begin + text.ranges[i].end};
    if (!segment.text.empty()) {
      const Hallucination hallucination = check_hallucination(attempt, speech_of(range), context);
      if (hallucination == Hallucination::dropped) {
        add_doubt(range, Doubt::Reason::no_speech, segment.text);
        continue;
      }
      if (hallucination == Hallucination::possible) add_doubt(range, Doubt::Reason::no_speech);
      retry_if_missed({covered_until, range.begin}, items);
      covered_until = range.end;
    }
    previous_->append(segment.tokens);
    items.emplace_back(QueuedSegment{std::move(segment), count_speech_frames(speech_of(range))});
  }
  text_after_end_ += text.after_end;
  if (!text.after_end.empty()) add_doubt({span.frames.end, span.frames.end}, Doubt::Reason::no_speech, text.after_end);

  const FrameRange done = {begin, begin + text.next_window};
  const bool repeats = repeats_itself(attempt, options());
  if (repeats || is_improbable(attempt, options()))
    add_doubt(done, repeats ? Doubt::Reason::repetition : Doubt::Reason::low_probability);
  if (!options().condition_on_previous_text || options().language_per_window ||
      attempt.temperature > kMaxPromptTemperature || should_drop_prompt(attempt, context))
    previous_->clear();

  if (attempt.ending == Ending::no_room && done.end == span.frames.end) add_doubt(done, Doubt::Reason::no_words);
  queue_rest(span, covered_until, text, items);
  return items;
}

// Deals with the audio after the last finished segment.
void WindowTranscriber::queue_rest(const Span& span, int covered_until, const WindowText& text,
                                   std::vector<Item>& items) {
  const FrameRange rest = {span.frames.begin + text.next_window, span.frames.end};
  const int min_speech = text.broke_off ? 1 : recovery().thresholds.min_segment_speech.frames();
  const bool needs_request =
      boundaries_ == Boundaries::at_timestamps ? rest.size() > 0 : count_speech_frames(speech_of(rest)) >= min_speech;
  retry_if_missed({covered_until, needs_request ? rest.begin : rest.end}, items);
  if (!needs_request && !text.unfinished.empty()) add_doubt(rest, Doubt::Reason::no_speech, text.unfinished);
  if (boundaries_ == Boundaries::at_timestamps) {
    end_ = rest.begin;  // The next window starts there.
  } else if (needs_request) {
    items.emplace_back(Span{rest, span.kind, text.unfinished});
  }
}

void WindowTranscriber::retry_if_missed(FrameRange wordless, std::vector<Item>& items) {
  if (!options().voice_detection || !is_missed(wordless)) return;
  const FrameRange spoken = trim_to_speech(window_.speech, wordless);
  if (recovery().apply(RecoveryRule::retry_missed_speech)) {
    items.emplace_back(Span{spoken, Span::Kind::missed_speech});
  } else {
    add_doubt(spoken, Doubt::Reason::no_words);
  }
}

std::vector<WindowTranscriber::Item> WindowTranscriber::accept_retry(const Span& span, const Attempt& attempt,
                                                                     WindowText text) {
  const RecoveryThresholds& thresholds = recovery().thresholds;
  if (text_of(text).empty() || !is_reliable_retry(attempt, thresholds, options())) {
    add_doubt(span.frames, Doubt::Reason::no_words, all_text_of(text));
    return {};
  }
  const int begin = span.frames.begin;
  const QueuedSegment* next = next_segment();
  std::vector<Item> items;
  // A model that skipped once may do so again. Each retry must be shorter than the last, or they would never end.
  const auto can_retry = [&](FrameRange wordless) {
    return is_missed(wordless) && wordless.size() + thresholds.min_missed_speech.frames() <= span.frames.size();
  };
  if (echoes(span, text, last_final_) || (next != nullptr && echoes(span, text, *next))) {
    // The model may have stopped after a neighbour's last word, before it reached the missed speech.
    const FrameRange rest = {begin + text.ranges.back().end, span.frames.end};
    add_doubt({begin, can_retry(rest) ? rest.begin : rest.end}, Doubt::Reason::no_words, all_text_of(text));
    if (can_retry(rest)) retry_if_missed(rest, items);
    return items;
  }
  // The neighbours' aligned words can reach into this span.
  const double earliest = last_final_.segment.end;
  keep_within(text.segments, {earliest, next != nullptr ? std::max(next->segment.start, earliest) : HUGE_VAL});
  const auto retry_or_flag = [&](FrameRange wordless, const std::string& left_out) {
    if (can_retry(wordless)) {
      retry_if_missed(wordless, items);
    } else if (is_missed(wordless) || !left_out.empty()) {
      add_doubt(wordless, Doubt::Reason::no_words, left_out);
    }
  };
  int covered_until = begin;
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    const FrameRange range = {begin + text.ranges[i].begin, begin + text.ranges[i].end};
    if (!text.segments[i].text.empty()) {
      retry_or_flag({covered_until, range.begin}, "");
      covered_until = range.end;
    }
    items.emplace_back(QueuedSegment{std::move(text.segments[i]), count_speech_frames(speech_of(range))});
  }
  retry_or_flag({covered_until, span.frames.end}, text.after_end + text.unfinished);
  return items;
}

bool WindowTranscriber::echoes(const Span& span, const WindowText& text, const QueuedSegment& neighbour) const {
  const auto text_tokens = [&](std::span<const Segment> segments) {
    std::vector<Token> tokens;
    for (const Segment& segment : segments) tokens.insert(tokens.end(), segment.tokens.begin(), segment.tokens.end());
    std::erase_if(tokens, [&](Token token) { return token >= tokenizer_.special().end_of_text; });
    return tokens;
  };
  return is_echo({text_tokens(text.segments), count_speech_frames(speech_of(span.frames))},
                 {text_tokens({&neighbour.segment, 1}), neighbour.speech_frames}, recovery().thresholds);
}

void WindowTranscriber::add_doubt(FrameRange frames, Doubt::Reason reason, std::string left_out) {
  doubts_.push_back({seconds_of_frames(window_.first_frame + frames.begin),
                     seconds_of_frames(window_.first_frame + frames.end), reason, std::move(left_out)});
}

std::vector<Segment> WindowTranscriber::take_segments() { return std::exchange(segments_, {}); }

}  // namespace fluister
