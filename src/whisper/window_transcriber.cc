#include "whisper/window_transcriber.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "audio/window_reader.h"
#include "fluister/languages.h"
#include "whisper/recovery/hallucination.h"
#include "whisper/recovery/missed_speech.h"
#include "whisper/recovery/repetition.h"
#include "whisper/word_times.h"

namespace fluister {
namespace {

constexpr int kMinFramesToSplitAgain = 1500;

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
      window_(std::move(window)),
      speech_(window_.speech),
      previous_(std::move(previous)),
      end_(window_.frames()),
      queue_{Span{.frames = {0, end_}, .is_open_ended = window_.is_open_ended}} {}

std::span<const float> WindowTranscriber::speech_of(FrameRange frames) const {
  return std::span(speech_).subspan(frames.begin, frames.size());
}

RuleContext WindowTranscriber::rule_context(const Span& span) const {
  return {recovery(), options(), tokenizer_, span.frames.size(), speech_of(span.frames), span.is_open_ended};
}

bool WindowTranscriber::is_missed(FrameRange wordless) const {
  return wordless.size() > 0 && has_missed_speech(speech_of(wordless), recovery().thresholds);
}

DecodeRequest WindowTranscriber::next_request(LanguageRequest language) const {
  const Span& span = next_span();
  const std::span speech = std::span(window_.speech).subspan(span.frames.begin, span.frames.size());
  if (span.language && (!span.is_passage || !language.expected)) language.expected = span.language;
  // The probes place a change only roughly, so a long passage may still have one.
  if (span.is_passage ? span.frames.size() < kMinFramesToSplitAgain : span.language.has_value())
    language.finds_changes = false;
  return {
      .settings = settings_,
      .kind =
          span.kind == Span::Kind::missed_speech ? DecodeRequest::Kind::missed_speech : DecodeRequest::Kind::regular,
      .mel = window_.features_of(span.frames.begin, span.frames.size()),
      .speech = {speech.begin(), speech.end()},
      .is_open_ended = span.is_open_ended,
      .prompt = span.kind == Span::Kind::regular
                    ? Prompt{previous_->tokens(), previous_->language(), previous_->initial()}
                    : Prompt{previous_->hotwords()},
      .language = language,
      .seed = static_cast<std::uint64_t>(position()) << 16,
  };
}

bool WindowTranscriber::accept(const DecodeResult& result) {
  const Span span = next_span();
  queue_.pop_front();
  correct_speech(std::span(speech_).subspan(span.frames.begin), result.survey);
  std::vector<Item> items;
  if (result.needs_split) {
    items = split(span, result.survey);
  } else {
    flag_other_languages(span, result.survey);
    const std::span detected = std::span(window_.speech).subspan(span.frames.begin, span.frames.size());
    WindowText text = read_window_text(result, window_.first_frame + span.frames.begin, detected, rule_context(span));
    items = span.kind == Span::Kind::missed_speech ? accept_retry(span, result.attempt, std::move(text))
                                                   : accept_text(span, result, std::move(text));
    if (!result.unplaced.empty())
      add_doubt({span.frames.end, span.frames.end}, Doubt::Reason::no_speech, result.unplaced);
  }
  for (Item& item : items) {
    Span* part = std::get_if<Span>(&item);
    if (part != nullptr) part->language = result.survey.language.language;
  }
  const auto is_empty_segment = [](const Item& item) {
    return std::holds_alternative<Segment>(item) && std::get<Segment>(item).text.empty();
  };
  // A retry may fill the time of an empty segment.
  if (boundaries_for(options()) == Boundaries::at_pauses) std::erase_if(items, is_empty_segment);
  if (items.empty() && !span.unfinished.empty()) add_doubt(span.frames, Doubt::Reason::no_words, span.unfinished);
  const bool has_words = std::ranges::any_of(
      items, [&](const Item& item) { return std::holds_alternative<Segment>(item) && !is_empty_segment(item); });
  queue_.insert(queue_.begin(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  for (; next_segment() != nullptr; queue_.pop_front()) {
    segments_.push_back(*next_segment());
    end_of_final_ = segments_.back().end;
  }
  if (finished()) window_.features = {};
  return has_words;
}

std::vector<WindowTranscriber::Item> WindowTranscriber::split(const Span& span, const AudioSurvey& survey) {
  std::vector<Item> parts;
  if (options().language.empty() && !survey.passages.empty()) {
    for (const auto& [frames, language] : survey.passages) {
      const FrameRange part = {span.frames.begin + frames.begin, span.frames.begin + frames.end};
      parts.emplace_back(Span{.frames = trim_to_speech(speech_, part), .kind = span.kind, .is_passage = true});
    }
  } else {
    previous_->clear();
    for (const FrameRange part : split_at_pause(speech_, span.frames))
      parts.emplace_back(Span{part, Span::Kind::split});
  }
  if (span.is_open_ended && parts.size() > 1) {
    parts.pop_back();  // It is left to the next window.
    Span& last = std::get<Span>(parts.back());
    last.is_open_ended = !options().voice_detection;  // Then no pause was known to cut it at.
    end_ = last.frames.end;
  }
  return parts;
}

std::vector<WindowTranscriber::Item> WindowTranscriber::accept_text(const Span& span, const DecodeResult& result,
                                                                    WindowText text) {
  const Attempt& attempt = result.attempt;
  const int begin = span.frames.begin;
  std::vector<Item> items;
  if (is_silence(attempt, options())) {
    if (!options().sequential) retry_if_missed(span.frames, items);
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
      const Hallucination hallucination =
          check_hallucination(attempt, text.ranges[i], result.survey.instrumental, context);
      if (hallucination == Hallucination::dropped) {
        add_doubt(range, Doubt::Reason::no_speech, segment.text);
        continue;
      }
      if (hallucination == Hallucination::possible) add_doubt(range, Doubt::Reason::no_speech);
      retry_if_missed({covered_until, begin + text.covered[i].begin}, items);
      covered_until = std::max(covered_until, begin + text.covered[i].end);
    }
    previous_->append(segment.tokens, result.survey.language.language);
    items.emplace_back(std::move(segment));
  }
  text_after_end_ += text.after_end;
  if (!text.after_end.empty()) add_doubt({span.frames.end, span.frames.end}, Doubt::Reason::no_speech, text.after_end);

  const FrameRange done = {begin, begin + text.next_window};
  const bool repeats = repeats_itself(attempt, options());
  if (covered_until > begin && (repeats || is_improbable(attempt, options())))
    add_doubt(done, repeats ? Doubt::Reason::repetition : Doubt::Reason::low_probability);
  if (!options().condition_on_previous_text || options().language_per_window ||
      attempt.temperature > kMaxPromptTemperature)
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
  const bool needs_request = span.is_open_ended ? rest.size() > 0 : count_speech_frames(speech_of(rest)) >= min_speech;
  retry_if_missed({covered_until, needs_request ? rest.begin : rest.end}, items);
  if (!needs_request && !text.unfinished.empty()) add_doubt(rest, Doubt::Reason::no_speech, text.unfinished);
  if (span.is_open_ended) {
    end_ = rest.begin;  // The next window starts there.
  } else if (needs_request) {
    items.emplace_back(Span{rest, span.kind, text.unfinished});
  }
}

void WindowTranscriber::retry_if_missed(FrameRange wordless, std::vector<Item>& items) {
  if (!options().voice_detection || !is_missed(wordless)) return;
  const FrameRange spoken = trim_to_speech(speech_, wordless);
  if (recovery().apply(RecoveryRule::retry_missed_speech)) {
    items.emplace_back(Span{spoken, Span::Kind::missed_speech});
  } else {
    add_doubt(spoken, Doubt::Reason::no_words);
  }
}

std::vector<WindowTranscriber::Item> WindowTranscriber::accept_retry(const Span& span, const Attempt& attempt,
                                                                     WindowText text) {
  const RecoveryThresholds& thresholds = recovery().thresholds;
  if (text_of(text).empty() || !is_reliable_retry(attempt, rule_context(span))) {
    if (is_missed(span.frames)) add_doubt(span.frames, Doubt::Reason::no_words, all_text_of(text));
    return {};
  }
  const int begin = span.frames.begin;
  const Segment* next = next_segment();
  std::vector<Item> items;
  // A model that skipped once may do so again. Each retry must be shorter than the last, or they would never end.
  const auto can_retry = [&](FrameRange wordless) {
    return is_missed(wordless) && wordless.size() + thresholds.min_missed_speech.frames() <= span.frames.size();
  };
  // The neighbours' aligned words can reach into this span.
  const double earliest = end_of_final_;
  keep_within(text.segments, {earliest, next != nullptr ? std::max(next->start, earliest) : HUGE_VAL});
  const auto retry_or_flag = [&](FrameRange wordless, const std::string& left_out) {
    if (can_retry(wordless)) {
      retry_if_missed(wordless, items);
    } else if (is_missed(wordless) || !left_out.empty()) {
      add_doubt(wordless, Doubt::Reason::no_words, left_out);
    }
  };
  int covered_until = begin;
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    if (!text.segments[i].text.empty()) {
      retry_or_flag({covered_until, begin + text.covered[i].begin}, "");
      covered_until = std::max(covered_until, begin + text.covered[i].end);
    }
    items.emplace_back(std::move(text.segments[i]));
  }
  retry_or_flag({covered_until, span.frames.end}, text.after_end + text.unfinished);
  return items;
}

void WindowTranscriber::add_doubt(FrameRange frames, Doubt::Reason reason, std::string left_out) {
  doubts_.push_back({seconds_of_frames(window_.first_frame + frames.begin),
                     seconds_of_frames(window_.first_frame + frames.end), reason, std::move(left_out)});
}

void WindowTranscriber::flag_other_languages(const Span& span, const AudioSurvey& survey) {
  for (const auto& [frames, language] : survey.passages) {
    add_doubt({span.frames.begin + frames.begin, span.frames.begin + frames.end}, Doubt::Reason::other_language);
    doubts_.back().language = language_code(language);
  }
}

std::vector<Segment> WindowTranscriber::take_segments() { return std::exchange(segments_, {}); }

}  // namespace fluister
