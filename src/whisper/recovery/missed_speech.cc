#include "whisper/recovery/missed_speech.h"

#include <algorithm>
#include <string>
#include <utility>

#include "audio/window_boundaries.h"
#include "text/words.h"
#include "whisper/recovery/hallucination.h"

namespace fluister {

// A skipped sentence is aligned with the word before or after it, or with the punctuation between them. The cut leaves
// each side a word's worth of time.
void cut_at_skipped_speech(TimedSpan span, std::span<const int> token_frames, const RuleContext& context,
                           std::vector<TimedSpan>& spans) {
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  const std::span speech = context.speech;
  std::vector<int> starts(token_frames.begin(), token_frames.end());
  // Any later audio is left to the next request.
  for (int& start : starts) start = std::min(start, static_cast<int>(speech.size()));
  const std::vector<std::string> texts = context.tokenizer.spell(span.tokens);
  const auto holds_skipped_speech = [&](int from, int until) {
    until = std::min(until, static_cast<int>(speech.size()));
    return from < until &&
           count_speech_frames(speech.subspan(from, until - from)) >= thresholds.min_skipped_speech.frames() &&
           context.policy.apply(RecoveryRule::find_skipped_speech);
  };
  // Speech within its timestamps may also be aligned with a neighbour's token, or with the end of the text.
  if (starts.front() < starts.back()) {
    if (holds_skipped_speech(span.start, starts.front()) && starts.front() < span.end) span.start = starts.front();
    if (holds_skipped_speech(starts.back(), span.end) && starts.back() > span.start) span.end = starts.back();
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
    if (!holds_skipped_speech(starts[i], starts[i + 1])) continue;
    // The model attends ahead until it finds a word's start. So the skipped speech lies before a word whose first token
    // holds it, and otherwise after the word.
    std::size_t boundary = i;
    if (!begins_word) {
      for (std::string whole = word; boundary < texts.size() && !starts_word(whole, texts[boundary]);)
        whole += texts[boundary++];
    }
    const int until = starts[i];
    const int from =
        begins_word ? std::max(until, starts[i + 1] - thresholds.usual_token_length.frames()) : starts[i + 1];
    if (is_first || boundary <= first) {
      spans.back().start = std::max(span.start, from);
      if (span.end <= from) spans.back().end = std::max(starts.back(), from + kFramesPerTimestamp);
    } else {
      spans.back().end = std::max(until, spans.back().start + kFramesPerTimestamp);
      if (boundary == texts.size()) break;
      spans.back().tokens = span.tokens.subspan(first, boundary - first);
      spans.push_back({from, std::max(span.end, from + kFramesPerTimestamp), span.tokens.subspan(first = boundary)});
    }
  }
}

bool has_missed_speech(std::span<const float> speech, const RecoveryThresholds& thresholds) {
  return count_speech_frames(speech) >= thresholds.min_missed_speech.frames();
}

bool is_reliable_retry(const Attempt& attempt, const RuleContext& context) {
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  const bool is_long = count_speech_frames(context.speech) >= thresholds.min_speech_of_long_retry.frames();
  return !is_improbable(attempt, context.options) && !repeats_itself(attempt, context.options) &&
         (is_long || !weakly_suggests_no_speech(attempt, context));
}

}  // namespace fluister
