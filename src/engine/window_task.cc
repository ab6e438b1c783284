#include "engine/window_task.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/model_description.h"
#include "engine/window_borders.h"
#include "fluister/languages.h"
#include "search/alignment.h"
#include "search/language_ranks.h"
#include "search/logits.h"
#include "search/loops.h"
#include "text/trim.h"

namespace fluister {

namespace {

// As the first token. A model that was tuned without them gives them none; openai's small can go down to 2e-4.
constexpr float kLeastTimestampProbability = 1e-5f;
// Of sure speech, in reading aloud. A slower speaker only costs an alignment.
constexpr int kUsualFramesPerToken = 25;
// Of a timestamp past the audio's end. Less is rounding.
constexpr int kLongOverrun = 100;

}  // namespace

Decoding::Decoding(const Tokenizer& tokenizer, TranscribeOptions given)
    : options(std::move(given)), rules(tokenizer, options) {
  options.on_language = {};
  options.on_language_ranks = {};
  options.on_tick = {};
  options.on_segment = {};
  options.on_progress = {};
  options.on_note = {};
  options.on_warning = {};
}

WindowTask::WindowTask(const ModelDescription& model, WindowOrder order)
    : model_(model),
      order_(std::move(order)),
      own_rows_(sequence_rows({&model.tokenizer.special().start_of_transcript, 1}, 0)) {
  own_rows_.taken = {0};
}

int WindowTask::frames() const { return static_cast<int>(order_.mel.values().size()) / model_.dimensions.mel_bins; }

int WindowTask::hypotheses() const { return std::max(options().beam_size, options().best_of); }

EncoderInput WindowTask::encoder_input() const {
  const bool freezes = order_.frozen_padding && !result_.redone_in_full;
  return {.mel = order_.mel.values(),
          .rows = freezes ? rows_with_frozen_padding(frames(), model_.dimensions) : model_.dimensions.encoder.positions,
          .merges_frames = order_.merges_frames && !result_.redone_in_full,
          .pads_with_silence = freezes || !options().sequential};
}

bool WindowTask::takes_shortcuts() const {
  const EncoderInput input = encoder_input();
  return input.merges_frames || input.rows < model_.dimensions.encoder.positions;
}

void WindowTask::accept_encoding() {
  need_ = concluded_ ? Need::alignment : Need::decoding;
  if (concluded_ || !order_.language) return;
  result_.language = *order_.language;
  start_search();
}

void WindowTask::lose_encoding() {
  search_.reset();
  need_ = Need::encoding;
}

void WindowTask::accept_logits(std::span<float> logits) {
  if (!search_) {
    detect_language(logits);
    return start_search();
  }
  if (refuses_timestamps(logits)) {
    order_.rules.timestamps = false;
    result_.refused_timestamps = true;
    return start_search();
  }
  search_->accept(logits);
  if (search_->done()) judge(attempt_of(search_->result(options().length_penalty)));
}

void WindowTask::detect_language(std::span<float> logits) {
  result_.language_ranks = rank_languages(logits, model_.tokenizer.special());
  result_.language = find_language(result_.language_ranks.front().code);
  result_.language_probability = result_.language_ranks.front().probability;
}

bool WindowTask::refuses_timestamps(std::span<const float> logits) const {
  if (!search_->is_at_start() || !order_.rules.timestamps || options().sequential) return false;
  logits = logits.last(model_.dimensions.vocabulary_size);
  const float timestamps = log_sum_exp(logits.subspan(model_.tokenizer.special().first_timestamp));
  return std::exp(timestamps - log_sum_exp(logits)) < kLeastTimestampProbability;
}

void WindowTask::start_search() {
  const SpecialTokens& special = model_.tokenizer.special();
  std::vector<Token> context = order_.previous;
  if (!context.empty()) context.insert(context.begin(), special.start_of_previous);
  for (const Token token : model_.start_tokens(result_.language, options().task)) context.push_back(token);
  if (!order_.rules.timestamps) context.push_back(special.no_timestamps);
  context.insert(context.end(), order_.said.begin(), order_.said.end());

  const int retries = result_.temperature_retries;
  search_.emplace(
      context, model_.dimensions.decoder.positions, order_.decoding->rules,
      make_strategy(options(), options().temperatures[retries], order_.prunes_beams, special, order_.seed + retries),
      order_.rules);
}

Attempt WindowTask::attempt_of(SearchResult found) const {
  const double ratio = compression_ratio(model_.tokenizer.decode(found.tokens));
  return {std::move(found), options().temperatures[result_.temperature_retries], ratio};
}

void WindowTask::judge(Attempt attempt) {
  search_.reset();
  if (order_.is_draft) {
    result_.attempt = std::move(attempt);
    return conclude();
  }
  if (attempt.ending == Ending::no_room && !options().sequential) open_next_segment(attempt);
  if (attempt.ending == Ending::end_of_text && !order_.speech.empty()) {
    close_last_segment(attempt);
    if (!order_.single_attempt) reopen_overrunning_segment(attempt);
  }
  const bool is_first = result_.temperature_retries == 0;
  if (takes_shortcuts() && looks_wrong(attempt)) {
    result_.redone_in_full = true;
    need_ = Need::encoding;
    return;
  }
  if (is_first && repeats_itself(attempt, options())) {
    if (order_.on_repetition == OnRepetition::ask_for_halves) {
      result_.wants_halves = true;
      need_ = Need::nothing;
      return;
    }
    if (order_.on_repetition == OnRepetition::keep_first_segments) keep_first_segments(attempt);
  }
  const bool tries_again = needs_higher_temperature(attempt, options()) && !order_.single_attempt &&
                           result_.temperature_retries + 1 < std::ssize(options().temperatures);
  if (is_first || options().sequential || is_better(attempt, result_.attempt, options()))
    result_.attempt = std::move(attempt);
  if (!tries_again) return conclude();
  ++result_.temperature_retries;
  start_search();
}

WindowSpans WindowTask::spans_of(const Attempt& attempt) const {
  return split_at_timestamps(attempt.tokens, model_.tokenizer.special().first_timestamp, frames());
}

// A lone closing timestamp would say that no speech follows, where there was only no room for more.
void WindowTask::open_next_segment(Attempt& attempt) const {
  const Token first_timestamp = model_.tokenizer.special().first_timestamp;
  std::vector<Token>& tokens = attempt.tokens;
  if (tokens.size() < 2 || tokens.back() < first_timestamp || tokens.end()[-2] >= first_timestamp) return;
  tokens.push_back(tokens.back());
  attempt.probabilities.push_back(1);
}

// At a border within a sentence the model may give all the words, but no end. Hearing those few again by themselves
// would invite it to go on with its prompt.
void WindowTask::close_last_segment(Attempt& attempt) const {
  const Token first_timestamp = model_.tokenizer.special().first_timestamp;
  const std::span open = spans_of(attempt).unfinished;
  if (open.size() < 2) return;
  const int start = std::min((open.front() - first_timestamp) * kFramesPerTimestamp, frames());
  const int spoken = count_sure_speech(std::span(order_.speech).subspan(start));
  if (spoken < kLeastSegmentSpeech || spoken > kLeastMissedSpeech + kUsualFramesPerToken * (std::ssize(open) - 1))
    return;
  attempt.tokens.push_back(first_timestamp + frames() / kFramesPerTimestamp);
  attempt.probabilities.push_back(1);
}

// Or it may go on into the padding, by saying its last words again. Only another window can tell what was said.
void WindowTask::reopen_overrunning_segment(Attempt& attempt) const {
  std::vector<TimedSpan> spans = spans_of(attempt).spans;
  std::erase_if(spans, [&](const TimedSpan& span) { return span.start >= frames(); });
  if (spans.size() < 2) return;
  const TimedSpan& last = spans.back();
  if (last.end < frames() + kLongOverrun || !says_phrase_twice(last.tokens)) return;
  const std::size_t kept = &last.tokens.back() - attempt.tokens.data();
  attempt.tokens.resize(kept);
  attempt.probabilities.resize(kept);
}

// A shortcut that did harm shows as a loop, as doubt, as no words at all, or as words that the audio has no time for.
bool WindowTask::looks_wrong(const Attempt& attempt) const {
  if (needs_higher_temperature(attempt, options()) || is_silence(attempt, options())) return true;
  const auto has_words = [&](std::span<const Token> tokens) { return !trim(model_.tokenizer.decode(tokens)).empty(); };
  const WindowSpans window = spans_of(attempt);
  return (!has_words(attempt.tokens) && order_.said.empty()) ||
         std::any_of(window.spans.begin(), window.spans.end(),
                     [&](const TimedSpan& span) { return span.start >= frames() && has_words(span.tokens); });
}

// Up to the first that is said twice, and at most half. Ending on an opened segment leaves the rest to the next window.
void WindowTask::keep_first_segments(Attempt& attempt) const {
  const WindowSpans window = spans_of(attempt);
  std::set<std::string> texts;
  std::size_t kept = 0;
  for (const TimedSpan& span : std::span(window.spans).first(window.spans.size() / 2)) {
    if (!texts.insert(model_.tokenizer.decode(span.tokens)).second) break;
    kept += span.tokens.size();
  }
  if (kept == 0) return;
  attempt.tokens.resize(kept + 1);
  attempt.probabilities.resize(kept + 1);
  attempt.ending = Ending::cut;
  attempt = attempt_of(attempt);
}

std::span<const Token> WindowTask::finished_tokens() const {
  const std::span<const Token> tokens = result_.attempt.tokens;
  return tokens.first(tokens.size() - spans_of(result_.attempt).unfinished.size());
}

// Without timestamps the model skips whole sentences, and nothing shows it. With them, a segment then has few words.
bool WindowTask::may_have_dropped_speech() const {
  if (order_.speech.empty()) return false;
  const Token first_timestamp = model_.tokenizer.special().first_timestamp;
  const WindowSpans window = spans_of(result_.attempt);
  return std::any_of(window.spans.begin(), window.spans.end(), [&](const TimedSpan& span) {
    const std::span speech =
        std::span(order_.speech).first(std::min(span.end, frames())).subspan(std::min(span.start, frames()));
    // Segments seldom run across a long pause, unless the sentence beyond it was skipped.
    const int allowance = has_long_pause(speech) ? 0 : kLeastDroppedSpeech;
    return span.tokens.back() < first_timestamp ||
           count_sure_speech(speech) > allowance + kUsualFramesPerToken * (std::ssize(span.tokens) - 2);
  });
}

void WindowTask::conclude() {
  concluded_ = true;
  need_ = Need::nothing;
  const SpecialTokens& special = model_.tokenizer.special();
  const Attempt& attempt = result_.attempt;
  const std::span finished = finished_tokens();
  if (trim(model_.tokenizer.decode(finished)).empty() || is_silence(attempt, options())) return;
  const bool lacks_times = finished.back() < special.first_timestamp && !options().sequential;
  result_.is_suspect = may_have_dropped_speech();
  if (!options().word_timestamps && !lacks_times && !result_.is_suspect) return;

  std::vector<Token> tokens = model_.start_tokens(result_.language, options().task);
  tokens.push_back(special.no_timestamps);
  tokens.insert(tokens.end(), order_.said.begin(), order_.said.end());
  std::copy_if(finished.begin(), finished.end(), std::back_inserter(tokens),
               [&](Token token) { return token < special.end_of_text; });
  tokens.push_back(special.end_of_text);
  own_rows_ = sequence_rows(tokens, 0);
  need_ = Need::alignment;
}

void WindowTask::accept_scores(std::span<float> scores) {
  const SpecialTokens& special = model_.tokenizer.special();
  const std::vector<Token>& fed = own_rows_.tokens;
  const int rows = static_cast<int>(fed.size());
  const int first = static_cast<int>(std::find(fed.begin(), fed.end(), special.no_timestamps) - fed.begin());
  const HeadScores heads = {scores, rows, model_.dimensions.encoder.positions,
                            std::max(1, frames() / kFramesPerTimestamp)};
  const std::vector<int> starts = align_rows(heads, first, rows - 1 - first);
  auto start = starts.begin() + std::ssize(order_.said);
  for (const Token token : finished_tokens()) {
    result_.token_frames.push_back(*start * kFramesPerTimestamp);
    if (token < special.end_of_text) ++start;
  }
  result_.token_frames.push_back(*start * kFramesPerTimestamp);
  need_ = Need::nothing;
}

}  // namespace fluister
