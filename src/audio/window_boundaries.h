#pragma once

#include <optional>
#include <span>
#include <vector>

// Finds speech and pauses in VAD's output, and chooses where windows begin and end.
//
// Every `speech` has a probability for each frame of 10 ms, on this scale:
//
//   from 0.1   sound           VAD finds no speech, but SoundDetector finds what may be singing
//   from 0.15  possible speech It is never skipped
//   from 0.5   speech          A transcript should account for it
//   from 0.9   clear speech    Singing and instruments seldom reach this
namespace fluister {

// How many frames beyond a full window find_end() looks when it chooses the window's end.
inline constexpr int kLookaheadFrames = 100;

// Puts VAD's `probability` on that scale. Values under 0.15 keep their order within sound and within silence.
float with_sound(float probability, bool is_sound);

struct Start {
  int frame;        // No possible speech or singing comes before it.
  bool has_speech;  // Whether any follows it.
};

// Skips a silence at the start of `speech`, if it is long or `in_silence` says that it began earlier. Sound is skipped
// too if it is brief.
Start find_start(std::span<const float> speech, bool in_silence);

enum class Boundaries {
  at_pauses,  // Windows are cut before they are decoded, so they can be decoded at the same time.
  // As in openai/whisper: a window starts where the model's timestamps ended the last. Only a long silence ends a
  // window early.
  at_timestamps,
};

struct End {
  int frame;
  bool is_open;  // As AudioWindow::is_open_ended. Even between windows that are cut at pauses, there may be none.
};

// The end of the window that starts with `speech`, which reaches kLookaheadFrames past a full window unless the
// audio ends before that.
//
// A long pause ends the window, unless it is filled with sound and has no clear speech on either side. So a song gets
// windows of full length, while music next to speech gets a window of its own.
End find_end(std::span<const float> speech, Boundaries boundaries);

// The best pause in the middle half of `speech`, which is at least 4 frames long.
int find_middle(std::span<const float> speech);

int count_speech_frames(std::span<const float> speech);

// Whether `speech` is mostly sound that VAD does not take for speech, and has no clear speech. It may be singing.
bool is_music(std::span<const float> speech);
bool has_clear_speech(std::span<const float> speech);

// These correct VAD's output for music, once a model has judged it.
void mark_as_speech(std::span<float> speech);
void mark_as_sound(std::span<float> speech);

struct FrameRange {
  int begin;
  int end;

  int size() const { return end - begin; }
};

// The runs of frames that are not speech.
std::vector<FrameRange> find_gaps_in_speech(std::span<const float> speech);

// The part of `range` from its first possible speech to its last, with a margin. Empty if it has none.
FrameRange trim_to_speech(std::span<const float> speech, FrameRange range);

// Where the utterance in `range` ends: in its last pause of at least `pause` frames, but no later than its first pause
// of `silence` frames.
std::optional<int> find_utterance_end(std::span<const float> speech, FrameRange range, int pause, int silence);

// The frame after which exactly `frames` frames of speech remain. It is 0 if there are fewer in total.
int start_of_last_speech(std::span<const float> speech, int frames);

}  // namespace fluister
