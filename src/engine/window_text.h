#pragma once

#include <string>
#include <vector>

#include "engine/window_borders.h"
#include "engine/window_task.h"

namespace fluister {

// Frames count from the window's start.
struct WindowText {
  std::vector<Segment> segments;   // Without ids.
  std::vector<FrameRange> worded;  // For each, where the model's timestamps put it. Word times do not change these.
  std::string left_out;            // Words that the model placed after the end of the audio.
  std::string unfinished;          // Words after the last segment.
  int next_window = 0;             // Where the first speech that is not in the segments begins.
  bool broke_off = false;          // In mid-sentence.
};

// Turns a window's tokens into segments. `speech` has a probability for each of its frames.
WindowText read_window_text(const Tokenizer& tokenizer, const WindowResult& result, std::int64_t first_frame,
                            std::span<const float> speech, const TranscribeOptions& options);

}  // namespace fluister
