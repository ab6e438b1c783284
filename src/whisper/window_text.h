#pragma once

#include <string>
#include <vector>

#include "audio/window_boundaries.h"
#include "whisper/decode_request.h"

namespace fluister {

// The segments of one request. Frames count from the start of its audio.
struct WindowText {
  std::vector<Segment> segments;   // Without ids.
  std::vector<FrameRange> ranges;  // Of each segment, by the model's timestamps. Word times do not change these.
  // Of each segment, with the audio that its words are aligned with. Timestamps can be wrong by seconds.
  std::vector<FrameRange> covered;
  std::string after_end;   // Words that the model placed after the end of the audio.
  std::string unfinished;  // Words after the last segment.
  int next_window = 0;     // Where the first speech begins that the segments do not cover.
  bool broke_off = false;  // Whether the text ends in mid-segment.
};

// Turns a request's tokens into segments. `first_frame` is where its audio starts in the recording. `detected` is
// its speech without singing, in which one token can last for seconds.
WindowText read_window_text(const DecodeResult& result, std::int64_t first_frame, std::span<const float> detected,
                            const RuleContext& context);

}  // namespace fluister
