#include "engine/passage.h"

#include <algorithm>
#include <utility>

#include "engine/dispatcher.h"
#include "search/timed_spans.h"
#include "text/trim.h"

namespace fluister {
namespace {

// Text that needed a higher temperature is too doubtful to prompt the next window with.
constexpr double kHighestTrustedTemperature = 0.5;

// Frames of speech that are worth a segment. Fewer are more likely the end of the last word, since times are rough.
constexpr int kLeastSegmentSpeech = 50;

bool uses_frozen_padding(const LoadedModel& model, const TranscribeOptions& options) {
  if (options.padding != Padding::automatic) return options.padding == Padding::frozen;
  return model.dispatcher->status().may_freeze_padding && !options.sequential;
}

}  // namespace

void PreviousText::append(std::span<const Token> tokens) {
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  tokens_.erase(tokens_.begin(), tokens_.end() - std::min(tokens_.size(), most_tokens_));
}

Passage::Passage(const LoadedModel& model, const TranscribeOptions& options, Borders borders, Excerpt excerpt,
                 std::shared_ptr<PreviousText> previous)
    : model_(model),
      options_(options),
      borders_(borders),
      excerpt_(std::move(excerpt)),
      previous_(std::move(previous)) {}

WindowOrder Passage::next_window() const {
  WindowOrder order = {
      .mel = {excerpt_.mel.begin() + std::ptrdiff_t{done_} * model_.dimensions.mel_bins, excerpt_.mel.end()},
      .previous = previous_->tokens(),
      .whole_until = borders_ == Borders::at_pauses ? last_speech(kLeastSegmentSpeech) : 0,
      .frozen_padding = uses_frozen_padding(model_, options_),
      .seed = static_cast<std::uint64_t>(position()) << 16,
      .options = options_,
  };
  // What the callbacks hold must not outlive the call, or die on another thread.
  order.options.on_language = {};
  order.options.on_segment = {};
  order.options.on_progress = {};
  order.options.on_note = {};
  order.options.on_warning = {};
  return order;
}

void Passage::accept(const Attempt& attempt) {
  done_ += is_silence(attempt, options_) ? frames_left() : std::min(add_segments(attempt), frames_left());
  finished_ = borders_ == Borders::at_timestamps || frames_left() == 0;
  if (finished_) excerpt_.mel = std::vector<float>();
}

// Returns the number of frames that need no other window.
int Passage::add_segments(const Attempt& attempt) {
  const int frames = frames_left();
  const Token first_timestamp = model_.tokenizer.special().first_timestamp;
  const WindowSpans window = split_at_timestamps(attempt.tokens, first_timestamp, frames);
  for (const TimedSpan& span : window.spans) {
    Segment segment = {
        .seek = position(),
        // The model can place a time in the padding.
        .start = seconds_of_frames(position() + std::min(span.start, frames)),
        .end = seconds_of_frames(position() + std::min(span.end, frames)),
        .temperature = attempt.temperature,
        .average_log_probability = attempt.average_log_probability,
        .compression_ratio = attempt.compression_ratio,
        .no_speech_probability = attempt.no_speech_probability,
    };
    std::string text = model_.tokenizer.decode(span.tokens);
    const bool has_words = !trim(text).empty();
    if (has_words && segment.start < segment.end) {
      segment.text = std::move(text);
      segment.tokens.assign(span.tokens.begin(), span.tokens.end());
    } else if (has_words && span.start >= frames) {
      left_out_ += text;
    }
    previous_->append(segment.tokens);
    segments_.push_back(std::move(segment));
  }
  if (!options_.condition_on_previous_text || attempt.temperature > kHighestTrustedTemperature) previous_->clear();
  if (borders_ == Borders::at_timestamps) return window.next_window;

  // The search can run out of tokens in mid-segment.
  const bool broke_off = !attempt.tokens.empty() && attempt.tokens.back() < first_timestamp;
  return window.next_window < last_speech(broke_off ? 1 : kLeastSegmentSpeech) ? window.next_window : frames;
}

int Passage::last_speech(int frames) const {
  return start_of_last_speech(std::span(excerpt_.speech).subspan(done_), frames);
}

std::vector<Segment> Passage::take_segments() { return std::exchange(segments_, {}); }

}  // namespace fluister
