#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/fallback.h"
#include "engine/network.h"
#include "engine/shared_mel.h"
#include "search/timed_spans.h"
#include "search/window_search.h"

namespace fluister {

struct ModelDescription;

// What all windows of one transcription share. It may outlive the call, and die on another thread.
struct Decoding {
  Decoding(const Tokenizer& tokenizer, TranscribeOptions given);

  TranscribeOptions options;  // Without the callbacks.
  LogitRules rules;
};

// A guess that is less probable holds for its own window only.
inline constexpr double kSureLanguage = 0.5;

// What is done about text that repeats itself. Only a fresh look at the audio tells whether the speaker did too.
enum class OnRepetition { raise_temperature, ask_for_halves, keep_first_segments };

struct WindowOrder {
  std::shared_ptr<const Decoding> decoding;
  SharedMel mel;                // Without padding.
  std::vector<Token> previous;  // The text that is taken to precede it.
  std::vector<Token> said;      // Its own first text, which is known. The result has only what follows. No timestamps.
  std::optional<int> language;  // None: detect it.
  WindowRules rules;
  OnRepetition on_repetition = OnRepetition::raise_temperature;
  std::vector<float> speech;  // For each frame. Given if dropped speech is to be looked for.
  bool single_attempt = false;
  bool is_draft = false;  // It will be heard again with more audio, so nothing is tried twice.
  bool frozen_padding = false;
  bool merges_frames = false;
  bool prunes_beams = false;
  std::uint64_t seed = 0;
};

struct WindowResult {
  Attempt attempt;
  // If they were aligned: the frame at which each token of the attempt's finished segments starts, and then their end.
  std::vector<int> token_frames;
  int language = 0;
  double language_probability = 1;
  std::vector<LanguageProbability> language_ranks;  // If it was detected. A journal does not keep them.
  bool is_suspect = false;                          // It was aligned to find speech that its words do not account for.
  bool wants_halves = false;
  bool refused_timestamps = false;
  bool redone_in_full = false;
  int temperature_retries = 0;
};

// All that happens to one window, as a state machine: encoding, language detection, attempts until one passes, and
// alignment.
class WindowTask {
 public:
  enum class Need { encoding, decoding, alignment, nothing };

  WindowTask(const ModelDescription& model, WindowOrder order);

  Need need() const { return need_; }
  int hypotheses() const;
  int frames() const;

  // While it needs encoding.
  EncoderInput encoder_input() const;
  void accept_encoding();

  // While it needs decoding or alignment.
  const DecoderRows& rows() const { return search_ ? search_->rows() : own_rows_; }
  // `logits` is [taken rows][vocabulary], and `scores` is from Network::align(). Both are changed.
  void accept_logits(std::span<float> logits);
  void accept_scores(std::span<float> scores);
  // Its device is gone. What was under way starts again.
  void lose_encoding();

  const WindowResult& result() const { return result_; }

 private:
  const TranscribeOptions& options() const { return order_.decoding->options; }
  bool takes_shortcuts() const;
  void detect_language(std::span<float> logits);
  bool refuses_timestamps(std::span<const float> logits) const;
  void start_search();
  Attempt attempt_of(SearchResult found) const;
  void judge(Attempt attempt);
  WindowSpans spans_of(const Attempt& attempt) const;
  void open_next_segment(Attempt& attempt) const;
  void close_last_segment(Attempt& attempt) const;
  void reopen_overrunning_segment(Attempt& attempt) const;
  bool looks_wrong(const Attempt& attempt) const;
  void keep_first_segments(Attempt& attempt) const;
  bool may_have_dropped_speech() const;
  void conclude();
  std::span<const Token> finished_tokens() const;

  const ModelDescription& model_;
  WindowOrder order_;
  Need need_ = Need::encoding;
  bool concluded_ = false;
  DecoderRows own_rows_;  // Of language detection, or of the alignment.
  std::optional<WindowSearch> search_;
  WindowResult result_;
};

}  // namespace fluister
