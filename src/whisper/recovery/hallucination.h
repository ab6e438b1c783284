#pragma once

#include <span>
#include <string>
#include <vector>

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

// Drops text that Whisper made up. It does so in two places.
//
// Over silence, noise or music. No one signal is enough there: VAD misses quiet words and singing, and the model's
// no_speech_prob is high for many real short utterances. So a segment is dropped only when VAD and the model agree, and
// is flagged when only one finds no speech.
//
// After the end of its audio. If a window ends in mid-sentence, the model may finish that sentence by itself. Alignment
// can then find no audio for those words, and piles them up on the last frame.
namespace fluister {

enum class Hallucination { no, possible, dropped };

// Whether VAD finds enough speech in a request to expect words from it.
bool has_speech_for_a_segment(const RuleContext& context);

// Whether no_speech_prob is above the lower limit that applies where other evidence agrees.
bool weakly_suggests_no_speech(const Attempt& attempt, const RuleContext& context);

// For a model that has no languages to recognize singing by. Over instruments it gives a stock phrase, or a loop.
bool looks_like_lyrics(const Attempt& attempt, const RuleContext& context);

// For a segment that has text, and whose timestamps give `frames`. `instrumental` is where the model found no voice in
// music.
Hallucination check_hallucination(const Attempt& attempt, FrameRange frames, std::span<const FrameRange> instrumental,
                                  const RuleContext& context);

// For all the new words of a live update, which have no timestamps. `speech` is that of the audio that they came from.
bool is_live_hallucination(const Attempt& attempt, std::span<const float> speech, const RecoveryPolicy& policy,
                           const TranscribeOptions& options);

// Removes the words at the end of the text that take no time, and returns them. `token_frames` has the start of each
// token of the finished segments, and then their end.
std::string drop_unplaced_words(Attempt& attempt, std::vector<int>& token_frames, const RuleContext& context);

}  // namespace fluister
