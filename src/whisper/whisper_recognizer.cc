#include "whisper/whisper_recognizer.h"

#include <algorithm>
#include <utility>

#include "audio/window_reader.h"
#include "base/errors.h"
#include "fluister/languages.h"

namespace fluister {
namespace {

// Read ahead, to keep a side device busy.
constexpr int kGroupsForSideDevice = 2;
// Finished windows wait for the oldest one. This limits how many, as a multiple of the unfinished ones.
constexpr int kMaxHeldPerUnfinished = 4;
// Each holds its encoder output, which takes up to 8 MB.
constexpr int kMaxEncodedAhead = 8;
// The most windows that wait for the language to be settled. wants_window() always allows more than this.
constexpr int kMaxHeldForLanguage = 6;

}  // namespace

WhisperRecognizer::WhisperRecognizer(WhisperModel& model, const TranscribeOptions& options, Recording& recording)
    : model_(model),
      options_(options),
      recording_(recording),
      boundaries_(boundaries_for(options)),
      settings_(model.make_settings(options, RecoveryPolicy::for_recordings(options))),
      prompt_(model.description(), options),
      prefix_(prefix_tokens(model.description(), options)),
      given_language_(recording.language()),
      awaits_first_text_(options.first_text_soon && options.on_segment) {
  const Dispatcher::Status status = model.dispatcher->status();
  if (!options.journal.empty())
    settings_hash_ = hash_settings(model.fingerprint(), status.decoder.precision, *settings_);
  if (boundaries_ == Boundaries::at_timestamps && status.side && status.assignment.side_share < Assignment::kShares) {
    say(options.on_note, "In this mode each window waits for the last, so {} encodes them all.", status.encoder.name);
  }
  model.warn_of_unmet_options(options);
}

// Windows that pass on no text need not wait for each other, and each starts with the caller's prompt.
int WhisperRecognizer::group_size() const {
  return options_.condition_on_previous_text && !options_.language_per_window ? options_.stretch_windows : 1;
}

bool WhisperRecognizer::wants_window() const {
  // One group more than the batch holds, so that a free slot is filled at once.
  const int groups = model_.info.batch_windows + 1 + (model_.dispatcher->status().overlaps ? kGroupsForSideDevice : 0);
  const std::ptrdiff_t wanted = std::ptrdiff_t{groups} * group_size();
  const auto is_unfinished = [](const Window& window) { return !window.transcriber.finished(); };
  return std::ranges::count_if(windows_, is_unfinished) < wanted &&
         std::ssize(windows_) < kMaxHeldPerUnfinished * wanted;
}

void WhisperRecognizer::add_window(AudioWindow window) {
  const bool continues_sentence = std::exchange(is_open_ended_, window.is_open_ended);
  const bool starts_group = !continues_sentence && windows_added_ % group_size() == 0;
  if (starts_group || !group_text_) group_text_ = std::make_shared<PreviousText>(prompt_);
  // Windows that all wait for each other go to the faster encoder, as a first window does.
  const std::int64_t index = boundaries_ == Boundaries::at_timestamps ? 0 : windows_added_;
  windows_.push_back({WindowTranscriber(model_.tokenizer(), settings_, window, group_text_), index});
  if (boundaries_ == Boundaries::at_timestamps) {
    windows_.back().expected_language = latest_language_;
  } else if (!given_language_ && !options_.language_per_window) {
    windows_.back().audio = std::move(window);
  }
  ++windows_added_;
}

void WhisperRecognizer::advance() {
  model_.dispatcher->pass_on_notices(options_);
  collect_results();
  if (!windows_.empty()) review_language(windows_.front());
  submit_ready_windows();
  encode_ahead();
  // A job may have finished since the first call, and this may be the last chance to pass on what it caused.
  model_.dispatcher->pass_on_notices(options_);
}

LanguageRequest WhisperRecognizer::language_request(const Window& window) const {
  const bool finds_changes = !options_.sequential;
  if (given_language_) return {.given = given_language_, .finds_changes = finds_changes};
  if (options_.language_per_window) return {.finds_changes = finds_changes};
  if (options_.sequential) return {.given = recording_.language()};
  return {.expected = window.expected_language ? window.expected_language : recording_.language(),
          .finds_changes = true};
}

DecodeRequest WhisperRecognizer::next_request(const Window& window) const {
  DecodeRequest request = window.transcriber.next_request(language_request(window));
  request.prefix = prefix_;
  request.approximations = model_.approximations(options_);
  return request;
}

void WhisperRecognizer::accept(Window& window, const SavedResult& decoded) {
  const DecodeResult& result = decoded.result;
  const bool has_words = window.transcriber.accept(result);
  const bool is_one_passage = result.survey.passages.empty();
  if (is_one_passage && !window.first_guess) {
    window.first_guess = result.survey.language;
    window.expected_language = language_request(window).expected;
  }
  std::optional<std::int64_t> next_window;
  if (window.transcriber.finished() && window.transcriber.is_open_ended()) next_window = window.transcriber.position();
  recording_.report({.language = result.survey.language,
                     .has_speech = has_words || (result.needs_split && is_one_passage),
                     .placement = decoded.placement,
                     .next_window = next_window});
  if (has_words) prefix_.clear();
  if (result.decoded_without_timestamps && !std::exchange(has_noted_missing_timestamps_, true)) {
    say(options_.on_note, "This model gives no timestamps, so its text is timed by alignment.");
  }
  awaits_first_text_ = false;
}

void WhisperRecognizer::collect_results() {
  for (Window& window : windows_) {
    if (!window.job || !window.job->finished) continue;
    if (window.job->failure) std::rethrow_exception(window.job->failure);
    const SavedResult decoded = {window.job->decoder.result(), window.job->placement};
    window.job.reset();
    if (settings_hash_) recording_.save_result(window.journal_key, serialize(decoded));
    accept(window, decoded);
  }
}

// Releases the window's audio, and with that its segments, once its language is final. The outcome does not depend on
// timing: a window is decoded again only when it is finished, and the windows after it keep the prompt that they had.
void WhisperRecognizer::review_language(Window& oldest) {
  if (!oldest.audio || (!oldest.first_guess && !oldest.transcriber.finished())) return;
  if (!recording_.language()) {
    const auto finished = std::ranges::count_if(windows_, [](const Window& one) { return one.transcriber.finished(); });
    if (finished < kMaxHeldForLanguage && (finished < std::ssize(windows_) || recording_.has_more_audio())) return;
    recording_.settle_language();
  }
  const std::optional<int> before = latest_language_ ? latest_language_ : recording_.language();
  const std::optional<LanguageGuess>& guess = oldest.first_guess;
  const bool has_used_prefix = !options_.prefix.empty() && !latest_language_;
  if (guess && before && !has_used_prefix && guess->language != before && oldest.expected_language != before &&
      guess->probability < kClearLanguageProbability) {
    if (!oldest.transcriber.finished()) return;
    // The next window has already started where this one's text ended.
    oldest.audio->close_at(static_cast<int>(oldest.transcriber.position() - oldest.audio->first_frame));
    oldest.transcriber =
        WindowTranscriber(model_.tokenizer(), settings_, *oldest.audio, std::make_shared<PreviousText>(prompt_));
    oldest.expected_language = before;
  }
  oldest.audio.reset();
}

void WhisperRecognizer::submit_next_request(Window& window) {
  DecodeRequest request = next_request(window);
  window.has_begun = true;
  const std::shared_ptr<DecodeJob> early = std::exchange(window.early_encoding, nullptr);
  if (settings_hash_) {
    window.journal_key = journal_key(request, *settings_hash_);
    if (const auto saved = recording_.find_result(window.journal_key))
      return accept(window, parse_saved_result(*saved));
  }
  window.job = std::make_shared<DecodeJob>(model_.description(), std::move(request), client_, window.index);
  // The padding may have changed since then, if another device has taken over.
  if (early && early->decoder.encoder_input().rows == window.job->decoder.encoder_input().rows)
    window.job->encoding = std::move(early->encoding);
  model_.scheduler().submit(window.job);
}

void WhisperRecognizer::submit_ready_windows() {
  const PreviousText* busy_group = nullptr;
  for (Window& window : windows_) {
    const WindowTranscriber& transcriber = window.transcriber;
    const bool is_ready =
        transcriber.previous_text() != busy_group && (!window.early_encoding || window.early_encoding->finished);
    while (is_ready && !transcriber.finished() && !window.job) submit_next_request(window);
    if (transcriber.finished()) continue;
    busy_group = transcriber.previous_text();
    if (awaits_first_text_ || !recording_.language() || !prefix_.empty()) return;
  }
}

void WhisperRecognizer::encode_ahead() {
  int count = 0;
  for (Window& window : windows_) {
    if (window.early_encoding) ++count;
    if (count >= kMaxEncodedAhead) return;
    if (window.has_begun || window.transcriber.finished() || !model_.dispatcher->is_for_side(window.index)) continue;
    window.has_begun = true;
    window.early_encoding =
        std::make_shared<DecodeJob>(model_.description(), next_request(window), client_, window.index);
    window.early_encoding->only_encodes = true;
    model_.scheduler().submit(window.early_encoding);
    ++count;
  }
}

WindowOutput WhisperRecognizer::take_output() {
  // It may have only just become the oldest.
  if (windows_.front().audio) advance();
  if (windows_.front().audio) return {.position = windows_.front().audio->first_frame};
  WindowTranscriber& oldest = windows_.front().transcriber;
  WindowOutput output = {oldest.take_segments(), oldest.position(), oldest.finished()};
  if (!output.segments.empty()) latest_language_ = find_language(output.segments.back().language);
  if (output.is_finished) {
    output.doubts = oldest.doubts();
    output.text_after_end = oldest.text_after_end();
    windows_.pop_front();
  }
  return output;
}

Placement WhisperRecognizer::placement() const {
  const Dispatcher::Status status = model_.dispatcher->status();
  return {status.encoder.name, status.decoder.name};
}

}  // namespace fluister
