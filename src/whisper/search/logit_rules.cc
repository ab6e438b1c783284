#include "whisper/search/logit_rules.h"

#include <algorithm>

#include "base/errors.h"
#include "text/pattern.h"
#include "whisper/search/logits.h"
#include "whisper/search/timed_spans.h"

namespace fluister {
namespace {

constexpr int kLatestFirstTimestamp = 50;  // One second.

void forbid(std::span<float> logits) { std::fill(logits.begin(), logits.end(), kForbidden); }

void force(Token token, std::span<float> logits) {
  forbid(logits);
  logits[token] = 0;
}

}  // namespace

LogitRules::LogitRules(const Tokenizer& tokenizer, const TranscribeOptions& options)
    : tokenizer_(tokenizer),
      space_(tokenizer.encode(" ").front()),
      punctuation_(tokenizer),
      repetition_penalty_(static_cast<float>(options.repetition_penalty)),
      no_repeat_ngram_size_(options.no_repeat_ngram_size),
      grammar_penalty_(static_cast<float>(options.grammar_penalty)) {
  suppress(options);
  if (!options.grammar.empty()) grammar_ = parse_grammar(options.grammar, options.grammar_rule);
}

void LogitRules::suppress(const TranscribeOptions& options) {
  const SpecialTokens& ids = special();
  // A grammar decides for itself which symbols are allowed.
  if (options.suppress_non_speech && options.grammar.empty()) suppressed_ = tokenizer_.non_speech_tokens();
  for (const Token token : options.suppressed_tokens) {
    if (token < 0 || token >= ids.end_of_text) {
      fail(ErrorKind::invalid_argument, "Cannot suppress token {}: this model's text tokens are 0 to {}.", token,
           ids.end_of_text - 1);
    }
    suppressed_.push_back(token);
  }
  if (!options.suppressed_pattern.empty()) {
    const Pattern pattern(options.suppressed_pattern, Pattern::Extent::whole);
    for (Token token = 0; token < ids.end_of_text; ++token) {
      if (pattern.matches(tokenizer_.decode({&token, 1}))) suppressed_.push_back(token);
    }
  }
  suppressed_.insert(suppressed_.end(), {ids.start_of_transcript, ids.translate, ids.transcribe, ids.start_of_previous,
                                         ids.no_speech, ids.no_timestamps});
  // tinydiarize uses this otherwise unused token to mark a change of speaker.
  if (!options.speaker_turns) suppressed_.push_back(ids.start_of_lm);
}

void LogitRules::apply(std::span<const Token> sampled, std::span<float> logits, const WindowRules& window) const {
  const SpecialTokens& ids = special();
  const std::size_t opening = window.timestamps ? 1 : 0;
  if (!window.prefix.empty() && sampled.size() < opening + window.prefix.size()) {
    return force(sampled.size() < opening ? ids.first_timestamp : window.prefix[sampled.size() - opening], logits);
  }
  for (const Token token : suppressed_) logits[token] = kForbidden;
  discourage_repetition(sampled, logits);
  // A mark cannot open a segment.
  if (window.unpunctuated_words && !sampled.empty() && sampled.back() < ids.end_of_text)
    punctuation_.apply(punctuation_.unpunctuated_words(sampled, *window.unpunctuated_words), logits);
  if (window.timestamps) {
    order_timestamps(sampled, logits, window);
  } else {
    forbid(logits.subspan(ids.first_timestamp));
    if (sampled.empty() && !window.continues_text) logits[space_] = logits[ids.end_of_text] = kForbidden;
  }
}

// Only text tokens are penalized, because timestamps are meant to come in pairs.
void LogitRules::discourage_repetition(std::span<const Token> sampled, std::span<float> logits) const {
  if (repetition_penalty_ == 1 && no_repeat_ngram_size_ == 0) return;
  std::vector<Token> text(sampled.begin(), sampled.end());
  std::erase_if(text, [&](Token token) { return token >= special().end_of_text; });
  const std::size_t lead = no_repeat_ngram_size_ - 1;
  for (auto token = text.begin(); token != text.end(); ++token) {
    float& logit = logits[*token];
    if (std::find(text.begin(), token, *token) == token)
      logit *= logit < 0 ? repetition_penalty_ : 1 / repetition_penalty_;
    const bool ends_run = no_repeat_ngram_size_ > 0 && static_cast<std::size_t>(token - text.begin()) >= lead;
    if (ends_run && std::equal(token - lead, token, text.end() - lead)) logit = kForbidden;
  }
}

void LogitRules::order_timestamps(std::span<const Token> sampled, std::span<float> logits,
                                  const WindowRules& window) const {
  const SpecialTokens& ids = special();
  const std::span text = logits.first(ids.first_timestamp);
  const std::span timestamps = logits.subspan(ids.first_timestamp);
  if (sampled.empty()) {
    forbid(text);
    forbid(timestamps.subspan(kLatestFirstTimestamp + 1));
    return;
  }

  // One timestamp opens a segment and another closes it. The next segment must open at once, unless the transcript
  // ends.
  const auto is_timestamp = [&](Token token) { return token >= ids.first_timestamp; };
  const bool after_timestamp = is_timestamp(sampled.back());
  const bool just_closed = after_timestamp && sampled.size() >= 2 && !is_timestamp(sampled[sampled.size() - 2]);
  if (just_closed) forbid(logits.first(ids.end_of_text));
  if (after_timestamp && !just_closed) {
    forbid(timestamps);
    const int frame = (sampled.back() - ids.first_timestamp) * kFramesPerTimestamp;
    // An end of text right after the first timestamp would mean that the window has no words.
    if (sampled.size() > 1 ? frame < window.needs_words_before : window.needs_words)
      logits[ids.end_of_text] = kForbidden;
  }

  // Timestamps never decrease, and a segment cannot have a length of zero.
  const auto latest = std::find_if(sampled.rbegin(), sampled.rend(), is_timestamp);
  if (latest != sampled.rend()) forbid(timestamps.first(*latest - ids.first_timestamp + (just_closed ? 0 : 1)));

  // The probability of a timestamp is spread over many neighbours, so their sum competes with the best text token.
  if (log_sum_exp(timestamps) > largest_logit(text)) forbid(text);
}

std::optional<GrammarMatcher> LogitRules::make_matcher() const {
  return grammar_ ? std::optional<GrammarMatcher>(std::in_place, *grammar_) : std::nullopt;
}

void LogitRules::apply_grammar(std::span<const Token> sampled, std::span<float> logits, GrammarMatcher& matcher) const {
  GrammarMatcher::Cursor so_far;
  for (const Token token : sampled) {
    // Text that has already left the grammar is not penalized again.
    if (!matcher.advance(so_far, tokenizer_.bytes(token))) return;
  }
  for (Token token = 0; token < special().end_of_text; ++token) {
    GrammarMatcher::Cursor cursor = so_far;
    const std::string_view bytes = tokenizer_.bytes(token);
    if (logits[token] != kForbidden && (bytes.empty() || !matcher.advance(cursor, bytes)))
      logits[token] -= grammar_penalty_;
  }
  // Without this, the model would escape the grammar through language tokens.
  forbid(logits.subspan(special().first_language, special().language_count));
}

}  // namespace fluister
