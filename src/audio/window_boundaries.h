#pragma once

#include <optional>
#include <span>

// Finds speech and pauses in VAD's output, and chooses where windows begin and end.
//
// Every `speech` has a probability for each frame of 10 ms. Two thresholds are used. A frame of at least 0.15 is
// possible speech, which is never skipped. A frame of at least 0.5 is speech, which a transcript should account for.
namespace fluister {

// How many frames beyond a full window find_end() looks when it chooses the window's end.
inline constexpr int kLookaheadFrames = 100;

struct Start {
  int frame;        // No possible speech comes before it.
  bool has_speech;  // Whether any possible speech follows it.
};

// Skips a silence at the start of `speech`, if it is long or `in_silence` says that it began earlier.
Start find_start(std::span<const float> speech, bool in_silence);

enum class Boundaries {
  at_pauses,  // Windows are cut before they are decoded, so they can be decoded at the same time.
  // As in openai/whisper: a window starts where the model's timestamps ended the last. Only a long silence ends a
  // window early.
  at_timestamps,
};

enum class Languages { one, several };

// The length of the window that starts with `speech`, which reaches kLookaheadFrames past a full window unless the
// audio ends before that.
int find_end(std::span<const float> speech, Boundaries boundaries, Languages languages = Languages::one);

// The best pause in the middle half of `speech`, which is at least 4 frames long.
int find_middle(std::span<const float> speech);

int count_speech_frames(std::span<const float> speech);

// Whether there is a pause that is long enough to end a sentence, with speech on both sides.
bool has_long_pause(std::span<const float> speech);

struct FrameRange {
  int begin;
  int end;

  int size() const { return end - begin; }
};

// The part of `range` from its first possible speech to its last, with a margin. Empty if it has none.
FrameRange trim_to_speech(std::span<const float> speech, FrameRange range);

// Where the utterance in `range` ends: in its last pause of at least `pause` frames, but no later than its first pause
// of `silence` frames.
std::optional<int> find_utterance_end(std::span<const float> speech, FrameRange range, int pause, int silence);

// The frame after which exactly `frames` frames of speech remain. It is 0 if there are fewer in total.
int start_of_last_speech(std::span<const float> speech, int frames);

}  // namespace fluister
