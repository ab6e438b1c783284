#pragma once

#include <optional>
#include <span>

// Where windows begin and end, given the probability of speech in each mel frame.
namespace fluister {

// How far past a window's greatest length the choice of its end looks.
inline constexpr int kLookaheadFrames = 100;

// Frames of speech that are worth a segment. Fewer are more likely the end of the last word, since times are rough.
inline constexpr int kLeastSegmentSpeech = 50;
// Likewise between two segments.
inline constexpr int kLeastMissedSpeech = 100;
// Frames of sure speech that no token takes. One that is aligned with as many stands for more than itself.
inline constexpr int kLeastDroppedSpeech = 150;

struct Start {
  int frame;        // No speech comes before it.
  bool has_speech;  // Whether any follows in what was looked at.
};

// Skips a silence at the start, if it is long or `in_silence` says that it began earlier.
Start find_start(std::span<const float> speech, bool in_silence);

enum class Borders {
  at_pauses,
  at_timestamps,  // Only a long silence ends a window early.
};

enum class Languages { one, several };

// `speech` begins with the window. It reaches kLookaheadFrames past a full one, unless the audio ends before that.
int find_end(std::span<const float> speech, Borders borders, Languages languages = Languages::one);

// The best pause in the middle half of `speech`, which is at least 4 frames long.
int find_middle(std::span<const float> speech);

int count_sure_speech(std::span<const float> speech);

// Whether a pause that is long enough to end a sentence has sure speech on both sides.
bool has_long_pause(std::span<const float> speech);

struct FrameRange {
  int begin;
  int end;

  int size() const { return end - begin; }
};

// The part of `range` from its first speech to its last, with a margin. Empty if it has none.
FrameRange trim_to_speech(std::span<const float> speech, FrameRange range);

// Of the speech in `range`: the border in its last pause of at least `pause` frames, but in the first of `silence`.
std::optional<int> find_utterance_end(std::span<const float> speech, FrameRange range, int pause, int silence);

// Where the last so many `frames` of sure speech begin; 0 if there are fewer.
int start_of_last_speech(std::span<const float> speech, int frames);

}  // namespace fluister
