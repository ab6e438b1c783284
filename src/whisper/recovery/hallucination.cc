#include "whisper/recovery/hallucination.h"

#include <algorithm>
#include <set>

#include "text/words.h"
#include "whisper/search/timed_spans.h"

namespace fluister {

bool has_speech_for_a_segment(const RuleContext& context) {
  return count_speech_frames(context.speech) >= context.policy.thresholds.min_segment_speech.frames() ||
         has_clear_speech(context.speech);
}

bool weakly_suggests_no_speech(const Attempt& attempt, const RuleContext& context) {
  const std::optional<double> threshold = context.options.no_speech_threshold;
  return threshold && attempt.no_speech_probability > *threshold * context.policy.thresholds.weak_no_speech_share;
}

bool looks_like_lyrics(const Attempt& attempt, const RuleContext& context) {
  std::set<Token> different(attempt.tokens.begin(), attempt.tokens.end());
  different.erase(different.lower_bound(context.tokenizer.special().end_of_text), different.end());
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  return std::ssize(different) >= thresholds.min_tokens_of_lyrics && !repeats_itself(attempt, context.options) &&
         attempt.average_log_probability >= thresholds.min_log_probability_of_lyrics;
}

Hallucination check_hallucination(const Attempt& attempt, FrameRange frames, std::span<const FrameRange> instrumental,
                                  const RuleContext& context) {
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  const bool lacks_speech =
      count_speech_frames(context.speech.subspan(frames.begin, frames.size())) < thresholds.min_word_speech.frames();
  const auto overlaps = [&](FrameRange music) { return music.begin < frames.end && frames.begin < music.end; };
  const bool model_agrees = suggests_no_speech(attempt, context.options) || std::ranges::any_of(instrumental, overlaps);
  // The surer VAD is, the less is asked of the model.
  const bool model_is_unsure =
      weakly_suggests_no_speech(attempt, context) || needs_higher_temperature(attempt, context.options);
  const bool is_made_up = lacks_speech && (model_agrees || (model_is_unsure && !has_speech_for_a_segment(context)));
  if (is_made_up && context.policy.apply(RecoveryRule::drop_hallucination)) return Hallucination::dropped;
  // Without VAD there is only the model's own word, which is wrong too often to act on.
  const bool is_possible = lacks_speech || (!context.options.voice_detection && model_agrees);
  return is_possible ? Hallucination::possible : Hallucination::no;
}

bool is_live_hallucination(const Attempt& attempt, std::span<const float> speech, const RecoveryPolicy& policy,
                           const TranscribeOptions& options) {
  return count_speech_frames(speech) < policy.thresholds.min_segment_speech.frames() &&
         suggests_no_speech(attempt, options) && policy.apply(RecoveryRule::drop_hallucination);
}

std::string drop_unplaced_words(Attempt& attempt, std::vector<int>& token_frames, const RuleContext& context) {
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  std::vector<Token>& tokens = attempt.tokens;
  const std::size_t finished = token_frames.size() - 1;
  const std::vector<std::string> texts = context.tokenizer.spell(std::span(tokens).first(finished));
  std::vector<std::size_t> word_starts;
  std::string word;
  for (std::size_t i = 0; i < finished; word += texts[i++]) {
    if (texts[i].empty() || (!word.empty() && !starts_word(word, texts[i]))) continue;
    word_starts.push_back(i);
    word.clear();
  }
  // Each word may have one step of the alignment. That also allows for the last steps going to one of them.
  auto first = word_starts.end();
  while (first != word_starts.begin() &&
         token_frames.back() - token_frames[first[-1]] <= (word_starts.end() - first + 1) * kFramesPerTimestamp)
    --first;
  if (word_starts.end() - first < thresholds.min_unplaced_words ||
      !context.policy.apply(RecoveryRule::drop_unplaced_words))
    return {};
  // The pause at the end of the audio goes to the first of the made-up words.
  if (first != word_starts.begin() && attempt.probabilities[first[-1]] < thresholds.min_probability_before_unplaced)
    --first;

  std::size_t kept = *first;
  const std::string dropped = context.tokenizer.decode(std::span(tokens).subspan(kept));
  const auto is_timestamp = [&](Token token) { return token >= context.first_timestamp(); };
  const auto closing = std::find_if(tokens.begin() + static_cast<std::ptrdiff_t>(kept), tokens.end(), is_timestamp);
  if (kept > 0 && is_timestamp(tokens[kept - 1])) {
    --kept;  // The segment has no words left.
  } else if (closing != tokens.end()) {
    tokens[kept++] = *closing;
  }
  tokens.resize(kept);
  attempt.probabilities.resize(kept);
  token_frames.resize(kept + 1);
  return dropped;
}

}  // namespace fluister
