#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parakeet/transducer_search.h"
#include "text/frequent_words.h"

namespace fluister::parakeet {

struct Word {
  TimedText timed;
  std::vector<Token> tokens;
  std::vector<TimedText> pieces;  // One for each token.
};

using Words = std::vector<Word>;

// The words of a search through `span`. They lie within it, in order, and do not overlap.
Words read_words(std::span<const Emission> emissions, TimeRange span, const Dimensions& dimensions,
                 const Vocabulary& vocabulary);

// Where two spans of audio overlap, returns how many of the later one's `words` the earlier one has given already.
// Those end with the nearest match of its `last` word. If there is no match, they are the words that lie mostly before
// `settled`.
std::size_t count_repeated(std::span<const Word> words, const TimedText* last, double settled);

// The length of each sentence. A long pause also ends one.
std::vector<std::size_t> sentence_lengths(std::span<const Word> words);

std::optional<TextLanguage> language_of(std::span<const Word> words, std::optional<int> expected);

double mean_probability(std::span<const Word> words);

}  // namespace fluister::parakeet
