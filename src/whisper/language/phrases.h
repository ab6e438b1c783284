#pragma once

#include <span>
#include <vector>

#include "audio/window_boundaries.h"
#include "whisper/language/language_ranks.h"

// Whisper identifies one language for all its audio. To learn what is said where, the audio is cut into phrases of a
// few seconds. The decoder is then shown only one phrase's rows of the encoder's output, and asked for the language.
// That is called a probe. It needs no second pass of the encoder, and all probes of a request share one decoder step.
//
// Probes answer two questions: where the language changes, and whether sound that VAD rejects is singing. The model is
// sure of the language of singing, but not of that of instruments or noise.
namespace fluister {

inline constexpr int kMaxPhrases = 12;

struct Phrase {
  FrameRange frames;
  LanguageProbabilities languages;  // From its probe.
};

// Covers all of `speech` with at most kMaxPhrases phrases, which end in its longest pauses.
std::vector<Phrase> cut_into_phrases(std::span<const float> speech);

// The rows of the encoder's output that the probe of a phrase sees: a sample of its own, and some of the padding. The
// output has `encoded_rows` rows.
std::vector<int> rows_to_probe(FrameRange phrase, std::span<const float> speech, int encoded_rows);

}  // namespace fluister
