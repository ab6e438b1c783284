#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "engine/window_borders.h"
#include "fluister/live.h"

namespace fluister {

// Frames count from the stream's start.
struct LiveWord {
  TimedText timed;
  std::vector<Token> tokens;
  bool spans_other_speech = false;  // Its alignment took far more speech than a word has.
};

// The next time that the model listens: to the window from its start up to `edge`.
struct Listening {
  enum class Kind {
    draft,      // More audio is on its way, and will get another.
    catch_up,   // More has arrived than fits.
    utterance,  // It ends at a pause, or with the stream.
  };
  Kind kind;
  std::int64_t edge;
};

// Decides when the model listens to a stream, to which part, and which of its words are committed.
//
// The window keeps a few seconds of committed words, which the decoder is given as the start of its text. So it goes on
// from the last of them, and no word has to be matched with an earlier hearing to be told from a repeat.
//
// Each `speech` has the probabilities from start() on.
class LiveWindow {
 public:
  struct Outcome {
    LiveUpdate update;
    std::vector<TimeRange> wordless;  // Speech that was given up on.
  };

  explicit LiveWindow(const LiveOptions& options);

  std::int64_t start() const { return start_; }
  // All speech before it has its words.
  std::int64_t settled() const { return settled_; }
  std::int64_t heard() const { return heard_; }
  // The committed tokens inside the window.
  std::vector<Token> said() const;
  // Those that have left it since the last call.
  std::vector<Token> take_passed();

  // Moves the start past what needs no listening to.
  void skip_silence(std::span<const float> speech);
  std::optional<Listening> plan(std::span<const float> speech, bool is_all) const;
  // `words` are those that the model found after said().
  Outcome accept(const Listening& listening, std::vector<LiveWord> words, std::span<const float> speech);

 private:
  int offset(std::int64_t frame) const { return static_cast<int>(frame - start_); }
  std::size_t count_settled(const Listening& listening, std::span<const LiveWord> words) const;
  void commit(std::span<LiveWord> words, Outcome& outcome);
  void start_at(std::int64_t frame, std::size_t words_passed);
  void shorten(std::span<const float> speech);

  int interval_;
  int pause_;
  std::int64_t start_ = 0;
  std::int64_t settled_ = 0;
  std::int64_t heard_ = 0;
  std::int64_t closed_ = 0;  // Where the last utterance ended.
  std::deque<LiveWord> said_;
  std::vector<LiveWord> provisional_;
  std::vector<Token> passed_;
};

}  // namespace fluister
