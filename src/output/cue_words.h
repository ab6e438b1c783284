#pragma once

#include <vector>

#include "output/cues.h"

namespace fluister {

// How well a line or a cue can end after a word, from best to worst.
enum class Boundary {
  forced,  // The speaker changes, or there is a long pause.
  sentence,
  clause,
  before_phrase,
  plain,
  in_phrase,  // After an article or a preposition, or within a name.
  in_word,    // Within a word of a script without spaces.
};

struct BreakableWord : CueWord {
  int width = 0;
  std::string source;  // See source_name().
  Boundary after = Boundary::forced;
};

// Returns the words of each track and channel. Each word has a duration above zero, and those of one list never
// overlap.
std::vector<std::vector<BreakableWord>> words_for_cues(const Transcript& transcript, const SubtitleOptions& options);

}  // namespace fluister
