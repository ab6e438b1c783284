#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "audio/audio_window.h"
#include "whisper/prompting.h"
#include "whisper/window_text.h"

namespace fluister {

// Takes one window of audio to its final segments, through one request or several in a row. It runs no model: the
// caller gets next_request(), has it decoded, and passes the result to accept(), until it is finished().
//
// It keeps a queue, in order of time, of spans that still need a request and of segments that wait behind them. At
// first the queue holds one span: the whole window. accept() replaces the first span by that request's segments and by
// new spans, which arise in four ways:
//  - The model left its last segment unfinished, so the rest of the window needs a request.
//  - The language changes within the span, so each passage needs a request.
//  - The text repeated itself, so the span is split in two.
//  - Speech between the segments got no words, so it is retried on its own.
// Every new span is shorter than the one that it came from, so this ends. Segments at the front of the queue are final.
// Whatever stays unsure becomes a Doubt.
class WindowTranscriber {
 public:
  // `previous` is shared by the windows that pass their text on to each other. `tokenizer` must outlive this.
  WindowTranscriber(const Tokenizer& tokenizer, std::shared_ptr<const DecodeSettings> settings, AudioWindow window,
                    std::shared_ptr<PreviousText> previous);

  const PreviousText* previous_text() const { return previous_.get(); }
  bool is_open_ended() const { return window_.is_open_ended; }
  bool finished() const { return queue_.empty(); }

  // As in WindowOutput.
  std::int64_t position() const { return window_.first_frame + (finished() ? end_ : next_span().frames.begin); }

  // `language` is what the recording says of this window. The caller adds the prefix and the approximations.
  DecodeRequest next_request(LanguageRequest language) const;
  // Returns whether any of its words were kept.
  bool accept(const DecodeResult& result);

  // The segments that have become final since the last call, without their ids.
  std::vector<Segment> take_segments();
  const std::vector<Doubt>& doubts() const { return doubts_; }
  // Words that the model placed after the end of the audio.
  const std::string& text_after_end() const { return text_after_end_; }

 private:
  // Frames that need a request. They count from the start of the window.
  struct Span {
    // Only the first kind is prompted with the text before it.
    enum class Kind { regular, split, missed_speech };
    FrameRange frames;
    Kind kind = Kind::regular;
    std::string unfinished;       // The words that the previous request had already given for these frames.
    std::optional<int> language;  // That of the request that these frames were part of.
    bool is_passage = false;      // Then `language` is only expected if the recording has none yet.
    bool is_open_ended = false;   // What its text does not cover is left to the next window.
  };
  using Item = std::variant<Span, Segment>;

  const TranscribeOptions& options() const { return settings_->options; }
  const RecoveryPolicy& recovery() const { return settings_->recovery; }
  const Span& next_span() const { return std::get<Span>(queue_.front()); }
  const Segment* next_segment() const { return queue_.empty() ? nullptr : std::get_if<Segment>(&queue_.front()); }
  std::span<const float> speech_of(FrameRange frames) const;
  RuleContext rule_context(const Span& span) const;
  bool is_missed(FrameRange wordless) const;

  std::vector<Item> split(const Span& span, const AudioSurvey& survey);
  std::vector<Item> accept_text(const Span& span, const DecodeResult& result, WindowText text);
  void queue_rest(const Span& span, int covered_until, const WindowText& text, std::vector<Item>& items);
  void retry_if_missed(FrameRange wordless, std::vector<Item>& items);
  std::vector<Item> accept_retry(const Span& span, const Attempt& attempt, WindowText text);
  void add_doubt(FrameRange frames, Doubt::Reason reason, std::string left_out = {});
  void flag_other_languages(const Span& span, const AudioSurvey& survey);

  std::reference_wrapper<const Tokenizer> tokenizer_;
  std::shared_ptr<const DecodeSettings> settings_;
  AudioWindow window_;
  // The window's speech, as the surveys corrected it. Requests get the original, so that each judges its own music.
  std::vector<float> speech_;
  std::shared_ptr<PreviousText> previous_;
  int end_;
  std::deque<Item> queue_;  // It starts with a span, unless it is empty.
  std::vector<Segment> segments_;
  double end_of_final_ = 0;  // Of the segment just before the queue.
  std::vector<Doubt> doubts_;
  std::string text_after_end_;
};

}  // namespace fluister
