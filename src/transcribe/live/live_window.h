#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "audio/window_boundaries.h"
#include "family/live_recognizer.h"
#include "fluister/live.h"

namespace fluister {

// The next update, which decodes the window from its start up to `edge`.
struct UpdatePlan {
  enum class Kind {
    draft,      // More audio is on its way, and will get another update.
    catch_up,   // More audio has arrived than fits in a window.
    utterance,  // It ends at a pause, or with the stream.
  };
  Kind kind;
  std::int64_t edge;
};

// Decides when a live stream is decoded, which part of it, and which of the words are committed. A committed word never
// changes. A word is committed once two updates in a row agree on it and a second of audio has followed it.
//
// The window keeps a few seconds of committed words, as context for the new ones.
//
// Each `speech` has the probabilities from start() on.
class LiveWindow {
 public:
  struct Outcome {
    LiveUpdate update;
    std::vector<TimeRange> without_words;  // Speech that was given up on.
  };

  explicit LiveWindow(const LiveOptions& options);

  std::int64_t start() const { return start_; }
  // All speech before it has its words.
  std::int64_t settled() const { return settled_; }
  std::int64_t decoded_until() const { return decoded_until_; }
  const std::deque<LiveWord>& committed() const { return committed_; }
  // The committed tokens inside the window.
  std::vector<Token> committed_tokens() const;
  // The committed tokens that have left the window since the last call.
  std::vector<Token> take_expired();

  // Moves the start past silence that need not be decoded.
  void skip_silence(std::span<const float> speech);
  std::optional<UpdatePlan> plan(std::span<const float> speech, bool is_all) const;
  // `words` are those that the model found after committed_tokens().
  Outcome accept(const UpdatePlan& update_plan, std::vector<LiveWord> words, std::span<const float> speech);

 private:
  int offset(std::int64_t frame) const { return static_cast<int>(frame - start_); }
  std::size_t count_settled(const UpdatePlan& update_plan, std::span<const LiveWord> words) const;
  void commit(std::span<LiveWord> words, Outcome& outcome);
  void start_at(std::int64_t frame, std::size_t words_expired);
  void shorten(std::span<const float> speech);

  int interval_;
  int pause_;
  std::int64_t start_ = 0;
  std::int64_t settled_ = 0;
  std::int64_t decoded_until_ = 0;
  std::int64_t closed_ = 0;  // Where the last utterance ended.
  std::deque<LiveWord> committed_;
  std::vector<LiveWord> provisional_;
  std::vector<Token> expired_;
};

}  // namespace fluister
