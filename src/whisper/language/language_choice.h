#pragma once

#include <optional>
#include <span>
#include <vector>

#include "whisper/language/phrases.h"

// Decides which language is spoken where.
//
// The model's first choice is often wrong for an accent, a name, a borrowed phrase or a few words in noise. So audio
// keeps the language that is expected for it, unless there is clear evidence of another. Languages that the model
// confuses, such as Danish and Norwegian, count as one group, and never replace each other.
namespace fluister {

// The probability of `language` and the others of its group together.
float probability_of_group(const LanguageProbabilities& probabilities, int language);

// The model gives English with an accent about even odds of being Welsh. This corrects for that bias.
LanguageProbabilities with_prior(LanguageProbabilities probabilities);

int most_probable_language(const LanguageProbabilities& probabilities);

// Whether the audio is so clearly in one language that it needs no probes to look for a second.
bool has_one_clear_language(const LanguageProbabilities& probabilities);

// The language to write audio in that has `speech_frames` of speech or singing.
int choose_language(const LanguageProbabilities& probabilities, std::optional<int> expected, int speech_frames);

struct Passage {
  FrameRange frames;
  int language;
};

// Joins phrases into passages, so that neighbouring passages clearly differ in language. It finds the most probable
// sequence of languages (by the Viterbi algorithm), in which each change has a fixed cost.
std::vector<Passage> find_passages(std::span<const Phrase> phrases, std::span<const float> speech);

// For audio whose probes show no change. Those of a larger model lean towards English and French, which can hide one.
// If the model finds two languages probable in the `whole` audio, this cuts it in two where the probes' odds between
// those two change most. Otherwise the result is empty.
std::vector<Passage> split_if_ambiguous(const LanguageProbabilities& whole, std::span<const Phrase> phrases,
                                        std::span<const float> speech);

// Whether the model hears a voice in music, judging by how sure it is of the language.
bool hears_singing(const LanguageProbabilities& probabilities, std::optional<int> expected);

}  // namespace fluister
