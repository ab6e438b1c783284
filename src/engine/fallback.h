#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "fluister/transcribe_options.h"
#include "search/window_search.h"

// The judgement of an attempt at a window.
namespace fluister {

struct Attempt : SearchResult {
  double temperature = 0;
  double compression_ratio = 0;
};

// How much zlib shrinks `text` without the white space around it. Loops compress well.
double compression_ratio(std::string_view text);

// The search for `temperature`. Its samples depend on `seed` alone.
std::unique_ptr<Strategy> make_strategy(const TranscribeOptions& options, double temperature, bool prunes_beams,
                                        const SpecialTokens& special, std::uint64_t seed);

bool repeats_itself(const Attempt& attempt, const TranscribeOptions& options);
bool is_improbable(const Attempt& attempt, const TranscribeOptions& options);
bool sounds_empty(const Attempt& attempt, const TranscribeOptions& options);

// These two are openai/whisper's.
bool needs_higher_temperature(const Attempt& attempt, const TranscribeOptions& options);
bool is_silence(const Attempt& attempt, const TranscribeOptions& options);

bool is_better(const Attempt& first, const Attempt& second, const TranscribeOptions& options);

}  // namespace fluister
