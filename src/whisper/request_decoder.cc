#include "whisper/request_decoder.h"

#include <algorithm>
#include <utility>

#include "fluister/languages.h"
#include "text/compression_ratio.h"
#include "text/trim.h"
#include "whisper/language/chinese.h"
#include "whisper/recovery/exact_retry.h"
#include "whisper/recovery/hallucination.h"
#include "whisper/recovery/missing_timestamps.h"
#include "whisper/recovery/repetition.h"
#include "whisper/recovery/segment_ends.h"
#include "whisper/search/alignment.h"

namespace fluister {

RequestDecoder::RequestDecoder(const ModelDescription& model, DecodeRequest request)
    : model_(model),
      request_(std::move(request)),
      rules_{.needs_words = request_.kind == DecodeRequest::Kind::missed_speech,
             .timestamps = options().timestamps,
             .continues_text = !request_.committed.empty(),
             .stop_at_loop = loop_to_stop_at(recovery()),
             .prefix = request_.prefix} {}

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

void RequestDecoder::sample_features(std::span<const float> features) {
  if (has_final_text_) return;
  surveyor_.emplace(options().sequential ? std::span<const float>() : request_.speech, request_.language);
  if (model_.tokenizer.multilingual()) surveyor_->sample_features(features, model_.dimensions.encoder.width);
}

void RequestDecoder::accept_encoding() {
  need_ = has_final_text_ ? Need::alignment : Need::decoding;
  if (has_final_text_) return;
  if (request_.language.given && !surveyor_->has_phrases()) return finish_survey();
  const int likely = request_.language.given.value_or(request_.language.expected.value_or(find_language("en")));
  own_rows_ = sequence_rows(model_.start_tokens(likely, options().task), 0);
  own_rows_.taken = {0};
  if (own_rows_.tokens.size() > 1) own_rows_.taken.push_back(static_cast<int>(own_rows_.tokens.size()) - 1);
}

void RequestDecoder::lose_encoding() {
  search_.reset();
  need_ = Need::encoding;
}

void RequestDecoder::accept_logits(std::span<float> logits) {
  if (!search_) return accept_first_step(logits);
  search_->accept(logits);
  if (search_->done()) finish_attempt();
}

void RequestDecoder::accept_first_step(std::span<const float> logits) {
  // This step has no prompt, because after text without timestamps any model expects none.
  if (rules_.timestamps &&
      should_decode_without_timestamps(logits.last(model_.dimensions.vocabulary_size), rule_context())) {
    rules_.timestamps = false;
    result_.decoded_without_timestamps = true;
  }
  if (model_.tokenizer.multilingual())
    surveyor_->accept_whole(language_probabilities(logits, model_.tokenizer.special()));
  if (!surveyor_->needs_probes()) return finish_survey();
  need_ = Need::probes;
}

void RequestDecoder::accept_probes(std::span<const float> logits) {
  std::vector<LanguageProbabilities> probes;
  for (; !logits.empty(); logits = logits.subspan(model_.dimensions.vocabulary_size))
    probes.push_back(language_probabilities(logits, model_.tokenizer.special()));
  surveyor_->accept_probes(std::move(probes));
  finish_survey();
}

void RequestDecoder::finish_survey() {
  const AudioSurvey& survey = result_.survey = surveyor_->finish();
  speech_ = request_.speech;
  correct_speech(speech_, survey);
  result_.needs_split = !request_.language.given && !survey.passages.empty();
  // With any clear speech it is decoded all the same, so that the text can be named in a doubt.
  const bool is_instrumental =
      survey.singing.empty() && surveyor_->is_only_music() && !has_clear_speech(request_.speech);
  need_ = result_.needs_split || is_instrumental ? Need::nothing : Need::decoding;
  if (need_ == Need::decoding) start_attempt();
}

std::vector<Token> RequestDecoder::prompt() const {
  // A prompt would be repeated over instruments, and would then look like lyrics.
  if (!surveyor_->knows_languages() && surveyor_->is_only_music()) return {};
  const Prompt& prompt = request_.prompt;
  const int language = result_.survey.language.language;
  const std::vector<Token>& tokens =
      prompt.language.value_or(language) == language ? prompt.tokens : prompt.without_text;
  const std::optional<ChineseScript> script = script_for(language, options());
  return tokens.empty() && script ? model_.tokenizer.encode(prompt_for(*script)) : tokens;
}

void RequestDecoder::start_attempt() {
  const SpecialTokens& special = model_.tokenizer.special();
  const int language = result_.survey.language.language;
  std::vector<Token> context = prompt();
  // Thai and Lao are written without punctuation.
  if (language_code(language) != "th" && language_code(language) != "lo" &&
      recovery().is_on(RecoveryRule::keep_punctuation)) {
    const bool follows_text = request_.prompt.language == language;
    rules_.unpunctuated_words =
        follows_text ? request_.settings->logit_rules.punctuation().unpunctuated_words(context) : 0;
  }
  if (!context.empty()) context.insert(context.begin(), special.start_of_previous);
  for (const Token token : model_.start_tokens(language, options().task)) context.push_back(token);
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
  // The search has applied these rules itself, so the calls only count them.
  if (attempt.ending == Ending::loop) recovery().apply(RecoveryRule::stop_at_loop);
  if (rules_.unpunctuated_words &&
      request_.settings->logit_rules.punctuation().has_applied(attempt.tokens, *rules_.unpunctuated_words))
    recovery().apply(RecoveryRule::keep_punctuation);
  if (request_.kind == DecodeRequest::Kind::draft) {
    result_.attempt = std::move(attempt);
    return finish_decoding();
  }

  const RuleContext context = rule_context();
  AudioSurvey& survey = result_.survey;
  if (!surveyor_->knows_languages() && !survey.singing.empty() && !looks_like_lyrics(attempt, context)) {
    survey.instrumental = std::exchange(survey.singing, {});
    correct_speech(speech_, survey);
  }
  // Another attempt at audio without speech would only sample nonsense.
  const bool expects_words = !surveyor_->has_phrases() || has_speech_for_a_segment(context);
  const bool is_regular = request_.kind == DecodeRequest::Kind::regular && expects_words;
  continue_at_token_limit(attempt, context);
  reopen_last_segment(attempt, context);
  if (expects_words && encodes_with_approximations() &&
      should_retry_without_approximations(attempt, !request_.committed.empty(), context)) {
    result_.retried_without_approximations = true;
    need_ = Need::encoding;
    return;
  }
  if (result_.temperature_retries == 0 && is_regular && should_split_repetition(attempt, context)) {
    result_.needs_split = true;
    need_ = Need::nothing;
    return;
  }

  // openai/whisper's temperature fallback.
  const bool tries_again = is_regular && needs_higher_temperature(attempt, options()) &&
                           result_.temperature_retries + 1 < std::ssize(options().temperatures);
  result_.attempt = std::move(attempt);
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
  const SpecialTokens& special = model_.tokenizer.special();
  const std::span finished = finished_tokens();
  if (trim(model_.tokenizer.decode(finished)).empty() || is_silence(result_.attempt, options())) return finish();
  const bool needs_times =
      finished.back() < special.first_timestamp && recovery().apply(RecoveryRule::align_untimed_text);
  if (!options().word_timestamps && !needs_times && !recovery().needs_alignment()) return finish();

  std::vector<Token> tokens = model_.start_tokens(result_.survey.language.language, options().task);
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
  // The words of a prefix are the caller's, whether or not they are in the audio.
  if (request_.prefix.empty())
    result_.unplaced = drop_unplaced_words(result_.attempt, result_.token_frames, rule_context());
  finish();
}

void RequestDecoder::finish() {
  if (const std::optional<ChineseScript> script = script_for(result_.survey.language.language, options()))
    convert_to_script(result_.attempt, result_.token_frames, *script, model_.tokenizer);
  need_ = Need::nothing;
}

}  // namespace fluister
