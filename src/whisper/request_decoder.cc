#include "whisper/request_decoder.h"

#include <algorithm>
#include <utility>

#include "fluister/languages.h"
#include "text/trim.h"
#include "whisper/recovery/failed_attempts.h"
#include "whisper/recovery/missed_speech.h"
#include "whisper/recovery/missing_timestamps.h"
#include "whisper/recovery/repetition.h"
#include "whisper/recovery/segment_ends.h"
#include "whisper/search/alignment.h"
#include "whisper/search/language_ranks.h"

namespace fluister {

RequestDecoder::RequestDecoder(const ModelDescription& model, DecodeRequest request)
    : model_(model),
      request_(std::move(request)),
      rules_{.needs_words = request_.kind == DecodeRequest::Kind::missed_speech,
             .timestamps = options().timestamps,
             .continues_text = !request_.committed.empty(),
             .stop_at_loop = loop_to_stop_at(recovery()),
             .prefix = request_.prefix},
      own_rows_(sequence_rows({&model.tokenizer.special().start_of_transcript, 1}, 0)) {
  own_rows_.taken = {0};
}

int RequestDecoder::frames() const {
  return static_cast<int>(request_.mel.values().size()) / model_.dimensions.mel_bins;
}

int RequestDecoder::hypotheses() const { return std::max(options().beam_size, options().best_of); }

EncoderInput RequestDecoder::encoder_input() const {
  const Approximations& approximations = request_.approximations;
  const bool is_retry = result_.retried_without_approximations;
  const bool freezes = approximations.frozen_padding && !is_retry;
  return {.mel = request_.mel.values(),
          .rows = freezes ? rows_with_frozen_padding(frames(), model_.dimensions) : model_.dimensions.encoder.positions,
          .merges_frames = approximations.merging && !is_retry,
          .pads_with_silence = freezes || approximations.silent_padding};
}

bool RequestDecoder::encodes_with_approximations() const {
  const EncoderInput input = encoder_input();
  return input.merges_frames || input.rows < model_.dimensions.encoder.positions;
}

void RequestDecoder::accept_encoding() {
  need_ = has_final_text_ ? Need::alignment : Need::decoding;
  if (has_final_text_ || !request_.language) return;
  result_.language.language = *request_.language;
  start_attempt();
}

void RequestDecoder::lose_encoding() {
  search_.reset();
  need_ = Need::encoding;
}

void RequestDecoder::accept_logits(std::span<float> logits) {
  if (!search_) {
    detect_language(logits);
    return start_attempt();
  }
  if (search_->is_at_start() && rules_.timestamps &&
      should_decode_without_timestamps(logits.last(model_.dimensions.vocabulary_size), rule_context())) {
    rules_.timestamps = false;
    result_.decoded_without_timestamps = true;
    return start_attempt();
  }
  search_->accept(logits);
  if (search_->done()) finish_attempt();
}

void RequestDecoder::detect_language(std::span<float> logits) {
  LanguageGuess& guess = result_.language;
  guess.ranks = rank_languages(logits, model_.tokenizer.special());
  guess.language = find_language(guess.ranks.front().code);
  guess.probability = guess.ranks.front().probability;
}

void RequestDecoder::start_attempt() {
  const SpecialTokens& special = model_.tokenizer.special();
  std::vector<Token> context = request_.previous_text;
  if (!context.empty()) context.insert(context.begin(), special.start_of_previous);
  for (const Token token : model_.start_tokens(result_.language.language, options().task)) context.push_back(token);
  if (!rules_.timestamps) context.push_back(special.no_timestamps);
  context.insert(context.end(), request_.committed.begin(), request_.committed.end());

  rules_.needs_words_before = frame_before_which_words_are_required(rule_context());
  const int retries = result_.temperature_retries;
  search_.emplace(context, model_.dimensions.decoder.positions, request_.settings->logit_rules,
                  make_strategy(options(), options().temperatures[retries], request_.approximations.beam_pruning,
                                special, request_.seed + retries),
                  rules_);
}

void RequestDecoder::finish_attempt() {
  Attempt attempt = {search_->result(options().length_penalty), options().temperatures[result_.temperature_retries]};
  attempt.compression_ratio = compression_ratio(model_.tokenizer.decode(attempt.tokens));
  search_.reset();
  // The search has applied this rule itself, so the call only counts it.
  if (attempt.ending == Ending::loop) recovery().apply(RecoveryRule::stop_at_loop);
  if (request_.kind == DecodeRequest::Kind::draft) {
    result_.attempt = std::move(attempt);
    return finish_decoding();
  }

  const RuleContext context = rule_context();
  const bool is_regular = request_.kind == DecodeRequest::Kind::regular;
  continue_at_token_limit(attempt, context);
  close_last_segment(attempt, context);
  // No request follows one for missed speech, so its last segment must stay closed.
  if (is_regular) reopen_overrun(attempt, context);
  if (encodes_with_approximations() &&
      should_retry_without_approximations(attempt, !request_.committed.empty(), context)) {
    result_.retried_without_approximations = true;
    need_ = Need::encoding;
    return;
  }
  const bool is_first = result_.temperature_retries == 0;
  if (is_first && is_regular && fix_repetition(attempt, context) == RepetitionFix::split) {
    result_.needs_split = true;
    need_ = Need::nothing;
    return;
  }

  // openai/whisper's temperature fallback.
  const bool tries_again = is_regular && needs_higher_temperature(attempt, options()) &&
                           result_.temperature_retries + 1 < std::ssize(options().temperatures);
  if (is_first || !should_keep_earlier_attempt(result_.attempt, attempt, context)) result_.attempt = std::move(attempt);
  if (!tries_again) return finish_decoding();
  ++result_.temperature_retries;
  start_attempt();
}

std::span<const Token> RequestDecoder::finished_tokens() const {
  const std::span<const Token> tokens = result_.attempt.tokens;
  const WindowSpans window = split_at_timestamps(tokens, model_.tokenizer.special().first_timestamp, frames());
  return tokens.first(tokens.size() - window.unfinished.size());
}

// Asks for an alignment of the text, if anything needs one.
void RequestDecoder::finish_decoding() {
  has_final_text_ = true;
  need_ = Need::nothing;
  const SpecialTokens& special = model_.tokenizer.special();
  const std::span finished = finished_tokens();
  if (trim(model_.tokenizer.decode(finished)).empty() || is_silence(result_.attempt, options())) return;
  const bool needs_times =
      finished.back() < special.first_timestamp && recovery().apply(RecoveryRule::align_untimed_text);
  result_.may_have_skipped_speech = may_have_skipped_speech(result_.attempt, rule_context());
  if (!options().word_timestamps && !needs_times && !result_.may_have_skipped_speech) return;

  std::vector<Token> tokens = model_.start_tokens(result_.language.language, options().task);
  tokens.push_back(special.no_timestamps);
  tokens.insert(tokens.end(), request_.committed.begin(), request_.committed.end());
  std::copy_if(finished.begin(), finished.end(), std::back_inserter(tokens),
               [&](Token token) { return token < special.end_of_text; });
  tokens.push_back(special.end_of_text);
  own_rows_ = sequence_rows(tokens, 0);
  need_ = Need::alignment;
}

void RequestDecoder::accept_scores(std::span<float> scores) {
  const SpecialTokens& special = model_.tokenizer.special();
  const std::vector<Token>& fed = own_rows_.tokens;
  const int rows = static_cast<int>(fed.size());
  const int first = static_cast<int>(std::find(fed.begin(), fed.end(), special.no_timestamps) - fed.begin());
  const HeadScores heads = {scores, rows, model_.dimensions.encoder.positions,
                            std::max(1, frames() / kFramesPerTimestamp)};
  const std::vector<int> starts = align_rows(heads, first, rows - 1 - first);
  auto start = starts.begin() + std::ssize(request_.committed);
  for (const Token token : finished_tokens()) {
    result_.token_frames.push_back(*start * kFramesPerTimestamp);
    if (token < special.end_of_text) ++start;
  }
  result_.token_frames.push_back(*start * kFramesPerTimestamp);
  need_ = Need::nothing;
}

}  // namespace fluister
