#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "fluister/transcribe_options.h"
#include "whisper/search/window_search.h"

// openai/whisper's temperature fallback: the search for each temperature, and the tests that its result must pass.
namespace fluister {

// The result of one search.
struct Attempt : SearchResult {
  double temperature = 0;
  double compression_ratio = 0;
};

// The search for `temperature`. Its samples depend on `seed` alone.
std::unique_ptr<Strategy> make_strategy(const TranscribeOptions& options, double temperature, bool prunes_beams,
                                        const SpecialTokens& special, std::uint64_t seed);

// Each of these tests one threshold of TranscribeOptions.
bool repeats_itself(const Attempt& attempt, const TranscribeOptions& options);
bool is_improbable(const Attempt& attempt, const TranscribeOptions& options);
bool suggests_no_speech(const Attempt& attempt, const TranscribeOptions& options);

// The decisions that openai/whisper makes from those tests.
bool needs_higher_temperature(const Attempt& attempt, const TranscribeOptions& options);
bool is_silence(const Attempt& attempt, const TranscribeOptions& options);

// Text that needed a higher temperature than this does not prompt the next window.
inline constexpr double kMaxPromptTemperature = 0.5;

}  // namespace fluister
