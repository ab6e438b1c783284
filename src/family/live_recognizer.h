#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "fluister/transcript.h"

// The interface between a live stream and a model family. Frames and times count from the stream's start.
namespace fluister {

struct LiveWord {
  TimedText timed;
  std::vector<Token> tokens;
  bool spans_other_speech = false;  // Its alignment took far more speech than a word has.
};

// The latest few seconds of the stream. Their first part has been given words already.
struct LiveRequest {
  std::int64_t first_frame;
  std::span<const float> samples;
  std::span<const float> speech;    // VAD's probability for each frame.
  std::int64_t settled;             // The frame from which words are wanted.
  std::vector<Token> committed;     // The text of the first part.
  const TimedText* last_committed;  // Its last word. Null if it has none.
  std::vector<Token> expired;       // The text that has left the window since the last request.
  bool is_draft;                    // Whether a later request will cover this audio again.
  // To be called about every 20 ms while the recognizer waits. It throws if the caller cancels.
  std::function<void()> stay_responsive;
};

class LiveRecognizer {
 public:
  virtual ~LiveRecognizer() = default;

  // The words that follow the committed ones.
  virtual std::vector<LiveWord> find_words(const LiveRequest& request) = 0;
  // That of the latest words. None if it is unknown.
  virtual std::optional<int> language() const = 0;
};

}  // namespace fluister
