#include "engine/window_task.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/loaded_model.h"
#include "engine/network.h"
#include "search/logits.h"
#include "search/timed_spans.h"
#include "text/trim.h"

namespace fluister {

WindowTask::WindowTask(const LoadedModel& model, WindowOrder order)
    : model_(model),
      order_(std::move(order)),
      encoder_rows_(order_.frozen_padding ? rows_with_frozen_padding(frames(), model.dimensions)
                                          : model.dimensions.encoder.positions),
      language_rows_(sequence_rows({&model.tokenizer.special().start_of_transcript, 1}, 0)) {
  language_rows_.taken = {0};
}

int WindowTask::frames() const { return static_cast<int>(order_.mel.size()) / model_.dimensions.mel_bins; }

int WindowTask::hypotheses() const { return std::max(order_.options.beam_size, order_.options.best_of); }

void WindowTask::accept_encoding() {
  need_ = Need::decoding;
  if (!order_.language) return;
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
  search_->accept(logits);
  if (search_->done()) judge(search_->result(order_.options.length_penalty));
}

void WindowTask::detect_language(std::span<float> logits) {
  const SpecialTokens& special = model_.tokenizer.special();
  logits = logits.subspan(special.first_language, special.language_count);
  const auto best = std::max_element(logits.begin(), logits.end());
  result_.language = static_cast<int>(best - logits.begin());
  result_.language_probability = std::exp(*best - log_sum_exp(logits));
}

void WindowTask::start_search() {
  const SpecialTokens& special = model_.tokenizer.special();
  std::vector<Token> context = order_.previous;
  if (!context.empty()) context.insert(context.begin(), special.start_of_previous);
  for (const Token token : model_.start_tokens(result_.language, order_.options.task)) context.push_back(token);

  const int retries = result_.temperature_retries;
  search_.emplace(context, model_.dimensions.decoder.positions, model_.rules,
                  make_strategy(order_.options, order_.options.temperatures[retries], special, order_.seed + retries),
                  order_.whole_until);
}

void WindowTask::judge(const SearchResult& found) {
  const std::vector<double>& temperatures = order_.options.temperatures;
  Attempt& attempt = result_.attempt;
  attempt = {found, temperatures[result_.temperature_retries],
             compression_ratio(model_.tokenizer.decode(found.tokens))};
  search_.reset();

  if (encoder_rows_ < model_.dimensions.encoder.positions && looks_wrong(attempt)) {
    encoder_rows_ = model_.dimensions.encoder.positions;
    result_.redone_in_full = true;
    need_ = Need::encoding;
  } else if (needs_higher_temperature(attempt, order_.options) &&
             result_.temperature_retries + 1 < std::ssize(temperatures)) {
    ++result_.temperature_retries;
    start_search();
  } else {
    need_ = Need::nothing;
  }
}

// Wrong padding shows as a loop, as doubt, as no words at all, or as words that the audio has no time for.
bool WindowTask::looks_wrong(const Attempt& attempt) const {
  if (needs_higher_temperature(attempt, order_.options) || is_silence(attempt, order_.options)) return true;
  const auto has_words = [&](std::span<const Token> tokens) { return !trim(model_.tokenizer.decode(tokens)).empty(); };
  const WindowSpans window = split_at_timestamps(attempt.tokens, model_.tokenizer.special().first_timestamp, frames());
  return !has_words(attempt.tokens) ||
         std::any_of(window.spans.begin(), window.spans.end(),
                     [&](const TimedSpan& span) { return span.start >= frames() && has_words(span.tokens); });
}

}  // namespace fluister
