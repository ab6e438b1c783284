#pragma once

#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

inline constexpr int kFramesPerTimestamp = 2;

// Times are mel frames from the window's start.
struct TimedSpan {
  int start;
  int end;
  std::span<const Token> tokens;
};

struct WindowSpans {
  std::vector<TimedSpan> spans;
  int next_window;  // The frame at which the next window should start. It is always after this window's start.
  std::span<const Token> unfinished;  // The tokens after the last span.
};

// Cuts a window's tokens at their timestamps, as openai/whisper does. `frames` is how much audio the window had.
WindowSpans split_at_timestamps(std::span<const Token> tokens, Token first_timestamp, int frames);

}  // namespace fluister
