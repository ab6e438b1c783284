#include "whisper/recovery/missing_timestamps.h"

#include <cmath>
#include <string>
#include <vector>

#include "text/words.h"
#include "whisper/search/logits.h"

namespace fluister {

bool should_decode_without_timestamps(std::span<const float> logits, const RuleContext& context) {
  const float timestamps = log_sum_exp(logits.subspan(context.first_timestamp()));
  return std::exp(timestamps - log_sum_exp(logits)) < context.policy.thresholds.min_timestamp_probability &&
         context.policy.apply(RecoveryRule::decode_without_timestamps);
}

WindowSpans split_at_sentences(std::span<const Token> tokens, std::span<const int> token_frames, bool continues,
                               const RuleContext& context) {
  const std::vector<std::string> texts = context.tokenizer.spell(tokens);
  std::vector<std::size_t> boundaries = {0};
  std::size_t last_word = 0;
  std::string word;
  for (std::size_t i = 0; i < tokens.size(); word += texts[i++]) {
    if (!starts_word(word, texts[i])) continue;
    if (ends_sentence(word) && !may_be_abbreviation(word)) boundaries.push_back(i);
    last_word = i;
    word.clear();
  }
  continues = continues && token_frames[last_word] >= context.policy.thresholds.min_progress.frames();
  const std::size_t end = !continues                                              ? tokens.size()
                          : token_frames[boundaries.back()] >= context.frames / 2 ? boundaries.back()
                                                                                  : last_word;
  if (boundaries.back() < end) boundaries.push_back(end);

  WindowSpans window = {.next_window = continues ? token_frames[end] : context.frames,
                        .unfinished = tokens.subspan(end)};
  for (std::size_t i = 1; i < boundaries.size(); ++i) {
    window.spans.push_back({token_frames[boundaries[i - 1]], token_frames[boundaries[i]],
                            tokens.subspan(boundaries[i - 1], boundaries[i] - boundaries[i - 1])});
  }
  return window;
}

}  // namespace fluister
