#pragma once

#include <vector>

namespace fluister {

inline constexpr int kBuiltInClips = 3;

inline constexpr int kKnownClip = 1;
inline constexpr const char* kKnownWords =
    "My brother works in a small office near the station. He always comes home before we have dinner.";

// Plain English speech at kSampleRate, of about 3, 6 and 9 seconds. The words are in clips/clips.tsv.
std::vector<float> built_in_clip(int index);

// Concatenates the clips, and repeats them until the result has `samples` samples.
std::vector<float> built_in_speech(std::size_t samples);

}  // namespace fluister
