#include "whisper/search/fallback.h"

namespace fluister {
namespace {

// The settings of beam pruning: see Pruning. These values passed the accuracy check.
constexpr float kBeamMargin = 3;
constexpr int kSameTokens = 4;

}  // namespace

std::unique_ptr<Strategy> make_strategy(const TranscribeOptions& options, double temperature, bool prunes_beams,
                                        const SpecialTokens& special, std::uint64_t seed) {
  if (temperature > 0) return make_sampling(options.best_of, temperature, seed);
  if (options.beam_size == 1 && options.patience == 1) return make_sampling(1, 0, seed);
  const Pruning pruning = {kBeamMargin, kSameTokens, special.first_timestamp};
  return make_beam_search(options.beam_size, options.patience, special.end_of_text, prunes_beams ? pruning : Pruning{});
}

bool repeats_itself(const Attempt& attempt, const TranscribeOptions& options) {
  return attempt.ending == Ending::loop ||
         (options.compression_ratio_threshold && attempt.compression_ratio > *options.compression_ratio_threshold);
}

bool is_improbable(const Attempt& attempt, const TranscribeOptions& options) {
  return options.log_probability_threshold && attempt.average_log_probability < *options.log_probability_threshold;
}

bool suggests_no_speech(const Attempt& attempt, const TranscribeOptions& options) {
  return options.no_speech_threshold && attempt.no_speech_probability > *options.no_speech_threshold;
}

bool needs_higher_temperature(const Attempt& attempt, const TranscribeOptions& options) {
  return is_improbable(attempt, options) ? !suggests_no_speech(attempt, options) : repeats_itself(attempt, options);
}

bool is_silence(const Attempt& attempt, const TranscribeOptions& options) {
  const bool confident =
      options.log_probability_threshold && attempt.average_log_probability > *options.log_probability_threshold;
  return suggests_no_speech(attempt, options) && !confident;
}

}  // namespace fluister
